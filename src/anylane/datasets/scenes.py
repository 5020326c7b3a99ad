"""Batches of labelled scenes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import NamedTuple, Protocol

import numpy as np

from anylane.common.compiled import Array
from anylane.common.resize import area_resize
from anylane.randomization.streams import derive_seed
from anylane.worlds.base import World

RENDERINGS = ("randomized", "canonical", "segmented")
VALIDATION_SEED = derive_seed(0, "validation")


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


class Stream(ABC):
    """Fresh scenes without end, or `count` of them again and again in a new order, which needs no storage either."""

    world: World

    def __init__(self, shape: Shape, seed: int, count: int | None) -> None:
        self._shape, self._seed, self.count = shape, seed, count

    def batch(self, number: int, renderings: Collection[str]) -> Batch:
        if self.count:
            epoch, place = divmod(number, batches := math.ceil(self.count / self._shape.scenes))
            number = int(np.random.default_rng([self._seed, epoch]).permutation(batches)[place])
        return Batch(self._scatter(number), {each: self._draw(each) for each in renderings})

    def close(self) -> None:  # noqa: B027 (only an outside camera needs it)
        pass

    @abstractmethod
    def _scatter(self, number: int) -> Array:
        """Set the world to that batch, and return its labels."""

    def _draw(self, rendering: str) -> Array:
        return self.world.render(self.world.all, rendering, self._shape.size, self._shape.top)
