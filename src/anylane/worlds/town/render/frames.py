"""Whole frames."""

from typing import TYPE_CHECKING, Any

import numpy as np

from anylane.common.compiled import Array
from anylane.common.threads import share_frames
from anylane.worlds.town.render.columns import render_on_gpu
from anylane.worlds.town.render.rows import ROW, draw_batch
from anylane.worlds.town.render.scene import PLANES, Scene

if TYPE_CHECKING:
    from anylane.common.gpu import Gpu


def draw_birdeye(envs: Array, scene: Scene, size: tuple[int, int], gpu: "Gpu | None", threads: int) -> Any:
    if gpu:
        return render_on_gpu(gpu, envs, scene, size).reshape(len(envs), *size, 3)

    def draw(_: int, some: Array, out: Array) -> None:
        draw_batch(some, scene, np.zeros((PLANES, size[0] + 1, size[1]), np.float32), np.empty(1, ROW), out)

    return share_frames(draw, envs, size, threads)
