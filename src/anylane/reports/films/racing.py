"""A driver in the Racing world."""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np
import torch
from PIL import Image, ImageDraw

from anylane.common.compiled import Array
from anylane.datasets.race_scenes import RaceStream
from anylane.datasets.scenes import Shape
from anylane.perception.encoders import Encoder, TrackEncoder
from anylane.reports.films.base import SAMPLES, Subject
from anylane.reports.media import encode_video, grid
from anylane.reports.overlay import ESTIMATE, OUTLINE
from anylane.worlds.racing.estimate import ON_GROUND
from anylane.worlds.racing.parameters import GYMNASIUM
from anylane.worlds.racing.render.canvas import beside_car, make_view
from anylane.worlds.racing.world import RacingWorld

_SIZE = (256, 320)  # the canvas's shape, on which the ground is not stretched
_EPISODE_STEPS, _FILMED_STEPS, _MOST_EPISODES = 250, 2, 3


def film(subject: Subject) -> bytes:
    """The start of a nominal episode and of some in random colours: the view beside the whole circuit."""
    numbers = range(min(subject.most_episodes, _MOST_EPISODES))
    frames = [frame for number in numbers for frame in _film_episode(subject, number)]
    return encode_video(frames, RacingWorld.rate // _FILMED_STEPS)


def samples(subject: Subject) -> Array:
    stream = RaceStream(Shape(SAMPLES, _SIZE), subject.ranges, 0, "own")
    stream.batch(0, [])
    return np.stack([_with_estimate(stream.world, env, subject.encoder) for env in range(SAMPLES)])


def _film_episode(subject: Subject, number: int) -> list[Array]:
    world, shots = RacingWorld(randomization=GYMNASIUM if number else "none", episode_steps=_EPISODE_STEPS), []

    def watch(env: int, _: Array, outputs: Mapping[str, Array], truth: Mapping[str, Array]) -> None:
        if world.steps[env] % _FILMED_STEPS == 0:
            circuit = world.render(world.all, "top_down", _SIZE)[0]
            shots.append(grid(np.stack([_with_estimate(world, env, subject.encoder), circuit]), 2))

    subject.drive(world, number, watch)
    return shots


def _with_estimate(world: RacingWorld, env: int, encoder: Encoder) -> Array:
    envs = np.array([env])
    picture = Image.fromarray(world.render(envs, "randomized", _SIZE)[0])
    if isinstance(encoder, TrackEncoder):
        with torch.no_grad():
            seen = encoder(torch.from_numpy(world.render(envs, "randomized", encoder.frame_size)))[0]
        view = make_view(SimpleNamespace(x=0, y=0, heading=0, time=world.cars["time"][env]), *_SIZE)
        for forward, right in (seen * encoder.scales + encoder.means)[2:ON_GROUND].view(-1, 2).tolist():
            ImageDraw.Draw(picture).circle(beside_car(view, right, forward), 4, ESTIMATE, OUTLINE)
    return np.asarray(picture)
