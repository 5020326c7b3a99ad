"""Batches of labelled scenes, drawn on demand by our simulator or the official one."""

import math
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from anylane.bridges.duckietown import THESIS_MAPS, OfficialCameras
from anylane.common.compiled import Array
from anylane.common.resize import area_resize
from anylane.randomization.settings import Layers
from anylane.randomization.streams import derive_seed
from anylane.worlds.duckie.map_files import load_map
from anylane.worlds.duckie.survey import Survey

RENDERINGS = ("randomized", "canonical", "segmented")
# Official maps for validation, with the same kinds of tile as those for training
OTHER_MAPS = ("small_loop", "ETHZ_autolab_technical_track")


class Batch(NamedTuple):
    labels: Array
    """Rows as in the `state` observation."""
    frames: dict[str, Array]
    """By rendering."""


class Scenes(Protocol):
    count: int | None
    """How many differ, unless there is no end to them."""

    def batch(self, number: int, renderings: Collection[str]) -> Batch:
        """The same for the same number, whatever was asked for before."""

    def close(self) -> None: ...


class Shape(NamedTuple):
    """Of a batch."""

    scenes: int
    size: tuple[int, int]
    top: int = 0
    """Rows to crop."""

    def fit(self, frames: Collection[Array]) -> Array:
        return np.stack([area_resize(frame, self.size)[self.top :] for frame in frames])


def in_epoch(number: int, shape: Shape, count: int | None, seed: int) -> int:
    """Which batch to draw, where `count` scenes come again and again in a new order."""
    if not count:
        return number
    epoch, place = divmod(number, batches := math.ceil(count / shape.scenes))
    return int(np.random.default_rng([seed, epoch]).permutation(batches)[place])


class Stream:
    """Fresh scenes without end, or `count` of them again and again, which needs no storage either."""

    def __init__(
        self,
        shape: Shape,
        randomization: Layers,
        seed: int,
        *,
        on: str = "own",
        maps: Sequence[str | os.PathLike[str]] = (),
        count: int | None = None,
    ) -> None:
        self._shape, self._seed, self.count = shape, seed, count
        maps = maps or (THESIS_MAPS if on == "official" else ())
        self._cameras = OfficialCameras(maps, shape.size, randomization) if on == "official" else None
        towns = [replace(load_map(each), start=None) for each in maps]
        self.survey = Survey(shape.scenes, "none" if self._cameras else randomization, seed, towns)
        self.world = self.survey.world

    def batch(self, number: int, renderings: Collection[str]) -> Batch:
        number = in_epoch(number, self._shape, self.count, self._seed)
        labels, world, (_, size, top) = self.survey.scatter(number), self.world, self._shape
        if self._cameras:
            return Batch(labels, {each: self._shape.fit(self._cameras.draw(world, each)) for each in renderings})
        return Batch(labels, {each: world.render(world.all, each, size, top) for each in renderings})

    def close(self) -> None:
        if self._cameras:
            self._cameras.close()


def validation_stream(
    shape: Shape, randomization: Layers, on: str, maps: Sequence[str | os.PathLike[str]] = ()
) -> Stream:
    """The same scenes for every run, in towns that none trains in."""
    maps = maps or (OTHER_MAPS if on == "official" else ())
    return Stream(shape, randomization, derive_seed(0, "validation"), on=on, maps=maps)
