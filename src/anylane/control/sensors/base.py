"""What shows a world to a controller in training."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from anylane.common.compiled import Array
from anylane.control.sight import Sight


class Sensor(Protocol):
    sight: Sight
    arrays: Mapping[str, Array]
    """Its state."""

    def __call__(self, world: Any, envs: Array) -> Array:
        """What the controllers of `envs` are shown. It is called once for each step."""


class StandIn(ABC):
    """The truth, with errors like a trained encoder's. At the strength 0 it is ideal."""

    sight: Sight
    error_shape: tuple[int, ...]

    def __init__(self, count: int, strength: float) -> None:
        self._strength, self._errors = strength, np.zeros((count, *self.error_shape))
        self._seen = np.zeros((count, self.sight.size), np.float32)
        self.arrays: Mapping[str, Array] = {"errors": self._errors}

    def __call__(self, world: Any, envs: Array) -> Array:
        self._sense(world, envs)
        return self._seen[envs]

    @abstractmethod
    def _sense(self, world: Any, envs: Array) -> None:
        """Advance their errors, and write what they see."""
