"""Ranges of light and colour under which our world looks like some footage."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from anylane.common.compiled import Array
from anylane.datasets.duckie_scenes import DuckieStream
from anylane.datasets.scenes import Shape
from anylane.randomization.distributions import Distribution, log_uniform, uniform
from anylane.randomization.settings import Randomization
from anylane.randomization.streams import derive_seed

SHAPE = Shape(2048, (24, 32), 10)  # the ground, in few pixels
_SEARCHED = {
    "exposure": log_uniform(0.1, 4),
    "red_gain": log_uniform(0.2, 4),
    "blue_gain": log_uniform(0.2, 4),
    "light_brightness": log_uniform(0.3, 1.2),
    "light_saturation": uniform(0, 0.6),
    "contrast": uniform(-0.9, 0.9),
    "haze": uniform(0, 0.2),
    "road_brightness": uniform(0.04, 0.55),
    "white_brightness": uniform(0.4, 1),
    "yellow_saturation": uniform(0.2, 1),
}
_ROUNDS, _MATCHES = 6, 1024
_ENDS = (0.03, 0.97)  # wide enough that what the footage says nothing of keeps most of its range


class Match(NamedTuple):
    ranges: dict[str, Distribution]
    gaps: tuple[float, float]
    """From the footage's looks to the nearest simulated ones, before and after."""
    frames: Array
    """Some scenes under the new ranges."""


def looks(crops: Array) -> Array:
    """The mean colour of each frame's darker, middle, brighter and brightest pixels, as brightness and two tints."""
    logs = np.log(crops.reshape(len(crops), -1, 3).astype(np.float32) + 8)
    ordered = np.take_along_axis(logs, logs.sum(axis=2, keepdims=True).argsort(axis=1), axis=1)
    parts = np.split(ordered, (np.array([0.3, 0.7, 0.93]) * ordered.shape[1]).astype(int), axis=1)
    red, green, blue = np.stack([part.mean(axis=1) for part in parts]).T
    return np.concatenate([green, red - green, blue - green], axis=1)


def match_lighting(footage: Array, trained: Randomization) -> Match:
    """`footage` is the `looks` of frames. Each round keeps the draws of the scenes that are nearest to them."""
    footage = footage[np.linspace(0, len(footage) - 1, min(len(footage), _MATCHES)).astype(int)]
    start = trained.overlay({"groups": [*trained.groups, "visual"], "strength": 1})
    ranges, (before, _, _) = dict(_SEARCHED), _nearest(footage, trained, 0)
    for number in range(_ROUNDS):
        _, matched, _ = _nearest(footage, start.overlay(_written(ranges)), number)
        ends = {name: tuple(float(f"{end:.2g}") for end in np.quantile(matched[name], _ENDS)) for name in ranges}
        ranges = {name: each.model_copy(update={"values": ends[name]}) for name, each in ranges.items()}
    after, _, stream = _nearest(footage, start.overlay(_written(ranges)), 0)
    return Match(ranges, (before, after), stream.world.render(np.arange(12), "randomized", (120, 160)))


def _written(ranges: dict[str, Distribution]) -> dict[str, object]:
    return {name: each.written() for name, each in ranges.items()}


def _nearest(footage: Array, randomization: Randomization, number: int) -> tuple[float, Array, DuckieStream]:
    stream = DuckieStream(SHAPE, randomization, derive_seed(0, "lighting"))
    simulated = looks(stream.batch(number, ["randomized"]).frames["randomized"])
    distances, places = KDTree(simulated).query(footage, max(_MATCHES // 8 // len(footage), 4))
    return float(distances.mean()), stream.world.sampler.records[places.ravel()], stream
