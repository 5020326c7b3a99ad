"""A lane follower."""

from collections.abc import Mapping

import numpy as np

from anylane.common.compiled import Array
from anylane.evaluation.courses import HELD_OUT_TOWNS
from anylane.reports.films.base import SAMPLES, Subject
from anylane.reports.lanes import FILM_SIZE, estimate_lanes
from anylane.reports.media import encode_video, grid
from anylane.reports.overlay import draw_estimate
from anylane.worlds.duckie.survey import Survey
from anylane.worlds.duckie.world import DuckieWorld

_EPISODE_STEPS, _MOST_EPISODES = 150, 4


def film(subject: Subject) -> bytes:
    """The start of a nominal episode and of some with visual randomization: the camera beside a view from above."""
    numbers = range(min(subject.most_episodes, _MOST_EPISODES))
    return encode_video([frame for number in numbers for frame in _film_episode(subject, number)], DuckieWorld.rate)


def _film_episode(subject: Subject, number: int) -> list[Array]:
    world = DuckieWorld(
        randomization="visual" if number else "none",
        town_seed=HELD_OUT_TOWNS,
        action="wheels",
        size=FILM_SIZE,
        episode_steps=_EPISODE_STEPS,
    )
    shots = []

    def watch(env: int, frame: Array, outputs: Mapping[str, Array], truth: Mapping[str, Array]) -> None:
        shots.append(
            (frame, world.sampler.records[env].copy(), outputs["action"], world.render(world.all, "top_down")[0])
        )

    subject.drive(world, number, watch)
    lanes = estimate_lanes(subject.encoder, np.stack([shot[0] for shot in shots]))
    return [
        grid(np.stack([draw_estimate(frame, lane, camera, duties), above]), 2)
        for (frame, camera, duties, above), lane in zip(shots, lanes, strict=True)
    ]


def samples(subject: Subject) -> Array:
    survey = Survey(SAMPLES, subject.ranges, seed=0)
    survey.scatter(0)
    frames = survey.world.render(survey.world.all, "randomized", FILM_SIZE)
    scenes = zip(frames, estimate_lanes(subject.encoder, frames), survey.world.sampler.records, strict=True)
    return np.stack([draw_estimate(*scene) for scene in scenes])
