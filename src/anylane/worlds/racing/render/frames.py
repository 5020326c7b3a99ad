"""Whole frames."""

from typing import TYPE_CHECKING

import numpy as np

from anylane.common.compiled import Array
from anylane.common.threads import FRAMES_WORTH_A_THREAD, share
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
        out = np.empty((len(envs), size[0] * size[1] * 3), np.uint8)

        def draw_part(thread: int, part: slice) -> None:
            if thread not in self._scratch or self._scratch[thread][0].shape != shape:
                self._scratch[thread] = np.zeros(shape, np.float32), np.zeros(1, ROW)
            render_batch(envs[part], drawn, cars, tracks, keys, steps, *self._scratch[thread], out[part])

        share(draw_part, len(envs), threads, FRAMES_WORTH_A_THREAD)
        return out.reshape(len(envs), *size, 3)
