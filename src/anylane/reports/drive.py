"""Pictures of a trained driver at work."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from anylane.common.compiled import Array, Record
from anylane.control.labels import convert
from anylane.datasets.scenes import Shape
from anylane.driver.file import DriverFile
from anylane.evaluation.courses import HELD_OUT_TOWNS, held_out_keys
from anylane.evaluation.policies import FilePolicy
from anylane.evaluation.rollout import drive
from anylane.perception.encoders import Encoder, LaneEncoder
from anylane.randomization.settings import Layers
from anylane.reports.media import encode_video, grid
from anylane.reports.overlay import draw_estimate
from anylane.worlds.duckie.survey import Survey
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.wheeled import estimate
from anylane.worlds.wheeled.columns import LOOKAHEAD

FILM_SIZE = (240, 320)
_EPISODE_STEPS = 150
_TYPICAL_CAMERA = {"focal_length": 338, "lens_distortion": 0.29}


def camera_of(values: Mapping[str, float] | None) -> Record:
    """For drawing on real frames: a typical robot's camera, but for these parameters."""
    world = DuckieWorld(randomization=[_TYPICAL_CAMERA, values or {}])
    world.reset(world.all, held_out_keys(0, 1))
    return world.sampler.records[0]


def straight_lane(offset: float, angle: float) -> Array:
    """An estimate, where no more than this is known of the lane."""
    return np.array([offset, angle, *(-offset * np.cos(angle) - np.sin(angle) * np.array(LOOKAHEAD))])


def estimate_lanes(encoder: Encoder, frames: Array) -> Sequence[Array | None]:
    """Offset, angle and look-ahead points in SI units, for frames of any size, from an encoder that estimates them."""
    if not isinstance(encoder, LaneEncoder):
        return [None] * len(frames)
    return list(_lanes(encoder, Shape(len(frames), encoder.frame_size, encoder.top).fit(frames)))


def _lanes(encoder: LaneEncoder, crops: Array) -> Array:
    with torch.no_grad():
        labels = convert(encoder(torch.from_numpy(crops)), encoder.settings.labels, "lookahead").numpy()
    return labels * estimate.SCALES[estimate.LABELS["lookahead"]]


def real_estimates(encoder: LaneEncoder, crops: Array, rows: int = 3, columns: int = 4) -> Array:
    """Rows of cropped real frames, each with the estimate drawn on it."""
    chosen = crops[np.arange(rows * columns) * len(crops) // (rows * columns)]
    camera = camera_of(None)
    frames = Shape(len(chosen), FILM_SIZE).fit(np.pad(chosen, ((0, 0), (encoder.top, 0), (0, 0), (0, 0))))
    drawn = (draw_estimate(*each, camera) for each in zip(frames, _lanes(encoder, chosen), strict=True))
    return np.stack(list(drawn)).reshape(rows, columns, *FILM_SIZE, 3)


def film_drive(driver: DriverFile, encoder: Encoder, episodes: int) -> bytes:
    """The start of a nominal episode and of some with visual randomization: the camera beside a view from above."""
    frames: list[Array] = []
    for number in range(episodes):
        frames += _film_episode(driver, encoder, "visual" if number else "none", number)
    return encode_video(frames, DuckieWorld.rate)


def _film_episode(driver: DriverFile, encoder: Encoder, randomization: Layers, number: int) -> list[Array]:
    world = DuckieWorld(
        randomization=randomization,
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

    for _ in drive(world, FilePolicy(driver), held_out_keys(0, number + 1)[number:], watch):
        pass
    lanes = estimate_lanes(encoder, np.stack([shot[0] for shot in shots]))
    return [
        grid(np.stack([draw_estimate(frame, lane, camera, duties), above]), 2)
        for (frame, camera, duties, above), lane in zip(shots, lanes, strict=True)
    ]


def sample_estimates(encoder: Encoder, randomization: Layers, count: int = 12) -> Array:
    """Scenes like those of training, from other towns, each with the estimate drawn on it."""
    survey = Survey(count, randomization, seed=0)
    survey.scatter(0)
    frames = survey.world.render(survey.world.all, "randomized", FILM_SIZE)
    scenes = zip(frames, estimate_lanes(encoder, frames), survey.world.sampler.records, strict=True)
    return np.stack([draw_estimate(*scene) for scene in scenes])
