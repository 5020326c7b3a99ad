"""Pictures of a trained driver in the Town world."""

from collections.abc import Mapping

import numpy as np
import torch
from PIL import Image, ImageDraw

from anylane.common.compiled import Array
from anylane.datasets.scenes import Shape
from anylane.datasets.town_scenes import TownStream
from anylane.driver.file import DriverFile
from anylane.evaluation.courses import held_out_keys, make_course
from anylane.evaluation.policies import FilePolicy
from anylane.evaluation.rollout import drive
from anylane.perception.encoders import Encoder, TownEncoder
from anylane.reports.media import encode_video, grid
from anylane.reports.overlay import OUTLINE
from anylane.worlds.town.birdeye import in_frame, make_view
from anylane.worlds.town.settings import BEHIND, VIEW_RANGE
from anylane.worlds.town.world import TownWorld

_SIZE, _EPISODE_STEPS, _MAP_STEPS = (256, 256), 300, 10
_SPEED_UP = 2


def film_town(driver: DriverFile, encoder: Encoder, town: str | None) -> bytes:
    """The start of a nominal episode: the bird's-eye view beside the whole town."""
    world = make_course(driver, map=town).open(1, _SIZE, _EPISODE_STEPS)
    assert isinstance(world, TownWorld)
    shots, maps = [], []

    def watch(env: int, _: Array, outputs: Mapping[str, Array], truth: Mapping[str, Array]) -> None:
        if world.steps[env] % _MAP_STEPS == 0:
            maps.append(world.render(world.all, "top_down", _SIZE)[0])
        shots.append(grid(np.stack([_with_estimate(world, env, encoder), maps[-1]]), 2))

    list(drive(world, FilePolicy(driver), held_out_keys(0, 1), watch))
    return encode_video(shots, _SPEED_UP * world.rate)


def sample_town_estimates(encoder: Encoder, town: str | None, count: int = 12) -> Array:
    """Scenes like those of training, each with the estimate drawn on it."""
    stream = TownStream(Shape(count, _SIZE), town, 0)
    stream.batch(0, [])
    return np.stack([_with_estimate(stream.world, env, encoder) for env in range(count)])


def _with_estimate(world: TownWorld, env: int, encoder: Encoder) -> Array:
    envs, view = np.array([env]), make_view(VIEW_RANGE, BEHIND, *_SIZE)
    picture = Image.fromarray(world.render(envs, "birdeye", _SIZE)[0])
    if isinstance(encoder, TownEncoder):
        with torch.no_grad():
            stations = encoder.in_metres(encoder(torch.from_numpy(world.render(envs, "birdeye", encoder.frame_size))))
        for forward, right in stations[0].tolist():
            ImageDraw.Draw(picture).circle(in_frame(view, forward, right), 3, "white", OUTLINE)
    return np.asarray(picture)
