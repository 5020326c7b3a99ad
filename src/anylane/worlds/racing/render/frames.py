"""Whole frames."""

from typing import TYPE_CHECKING

import numpy as np

from anylane.common.compiled import Array
from anylane.common.threads import share_frames
from anylane.worlds.racing.render.columns import render_on_gpu
from anylane.worlds.racing.render.ground import PLANES
from anylane.worlds.racing.render.rows import ROW, render_batch

if TYPE_CHECKING:
    from anylane.common.gpu import Gpu


class Renderer:
    """Keeps the scratch space of the last size, for each thread."""

    def __init__(self) -> None:
        self._scratch: dict[int, tuple[Array, Array]] = {}

    def draw(
        self, envs: Array, drawn: Array, cars: Array, tracks: Array, keys: Array, steps: Array, size: tuple[int, int],
        gpu: "Gpu | None", threads: int,
    ) -> Array:  # fmt: skip
        if gpu:
            return render_on_gpu(gpu, envs, (drawn, cars, tracks, keys, steps), size).reshape(len(envs), *size, 3)
        envs, shape = np.ascontiguousarray(envs), (PLANES, size[0] + 1, size[1])

        def draw(thread: int, some: Array, out: Array) -> None:
            if thread not in self._scratch or self._scratch[thread][0].shape != shape:
                self._scratch[thread] = np.zeros(shape, np.float32), np.zeros(1, ROW)
            render_batch(some, drawn, cars, tracks, keys, steps, *self._scratch[thread], out)

        return share_frames(draw, envs, size, threads)
