"""Whole frames."""

from typing import TYPE_CHECKING

import numpy as np

from anylane.common.compiled import Array
from anylane.worlds.racing.render.columns import render_on_gpu
from anylane.worlds.racing.render.ground import PLANES
from anylane.worlds.racing.render.rows import ROW, render_batch

if TYPE_CHECKING:
    from anylane.common.gpu import Gpu


class Renderer:
    """Keeps the scratch space of the last size."""

    def __init__(self) -> None:
        self._planes, self._row = np.zeros((0, 0, 0), np.float32), np.zeros(1, ROW)

    def draw(
        self, envs: Array, drawn: Array, cars: Array, tracks: Array, keys: Array, steps: Array, size: tuple[int, int],
        gpu: "Gpu | None",
    ) -> Array:  # fmt: skip
        if gpu:
            return render_on_gpu(gpu, envs, (drawn, cars, tracks, keys, steps), size).reshape(len(envs), *size, 3)
        if self._planes.shape != (shape := (PLANES, size[0] + 1, size[1])):
            self._planes = np.zeros(shape, np.float32)
        out = np.empty((len(envs), size[0] * size[1] * 3), np.uint8)
        render_batch(np.ascontiguousarray(envs), drawn, cars, tracks, keys, steps, self._planes, self._row, out)
        return out.reshape(len(envs), *size, 3)
