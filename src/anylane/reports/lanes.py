"""Estimates of the lane, for drawing on any frames."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from anylane.common.compiled import Array, Record
from anylane.control.labels import convert
from anylane.datasets.scenes import Shape
from anylane.evaluation.courses import held_out_keys
from anylane.perception.encoders import Encoder, LaneEncoder
from anylane.reports.overlay import draw_estimate
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.wheeled import estimate
from anylane.worlds.wheeled.columns import LOOKAHEAD

FILM_SIZE = (240, 320)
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
