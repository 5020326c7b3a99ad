"""A driver in the Town world."""

from collections.abc import Mapping

import numpy as np
import torch
from PIL import Image, ImageDraw

from anylane.common.compiled import Array
from anylane.datasets.scenes import Shape
from anylane.datasets.town_scenes import TownStream
from anylane.evaluation.courses import make_course
from anylane.perception.encoders import Encoder, TownEncoder
from anylane.reports.films.base import SAMPLES, Subject
from anylane.reports.media import encode_video, grid
from anylane.reports.overlay import OUTLINE
from anylane.worlds.town.render.scene import in_frame, make_view
from anylane.worlds.town.settings import BEHIND, VIEW_RANGE
from anylane.worlds.town.world import TownWorld

_SIZE, _EPISODE_STEPS, _MAP_STEPS = (256, 256), 300, 10
_SPEED_UP = 2


def film(subject: Subject) -> bytes:
    """The start of a nominal episode: the bird's-eye view beside the whole town."""
    world = make_course(subject.file, map=subject.town).open(1, _SIZE, _EPISODE_STEPS)
    assert isinstance(world, TownWorld)
    shots, maps = [], []

    def watch(env: int, _: Array, outputs: Mapping[str, Array], truth: Mapping[str, Array]) -> None:
        if world.steps[env] % _MAP_STEPS == 0:
            maps.append(world.render(world.all, "top_down", _SIZE)[0])
        shots.append(grid(np.stack([_with_estimate(world, env, subject.encoder), maps[-1]]), 2))

    subject.drive(world, 0, watch)
    return encode_video(shots, _SPEED_UP * world.rate)


def samples(subject: Subject) -> Array:
    stream = TownStream(Shape(SAMPLES, _SIZE), subject.town, 0)
    stream.batch(0, [])
    return np.stack([_with_estimate(stream.world, env, subject.encoder) for env in range(SAMPLES)])


def _with_estimate(world: TownWorld, env: int, encoder: Encoder) -> Array:
    envs, view = np.array([env]), make_view(VIEW_RANGE, BEHIND, *_SIZE)
    picture = Image.fromarray(world.render(envs, "birdeye", _SIZE)[0])
    if isinstance(encoder, TownEncoder):
        with torch.no_grad():
            stations = encoder.in_metres(encoder(torch.from_numpy(world.render(envs, "birdeye", encoder.frame_size))))
        for forward, right in stations[0].tolist():
            ImageDraw.Draw(picture).circle(in_frame(view, forward, right), 3, "white", OUTLINE)
    return np.asarray(picture)
