"""The GPU's way through a frame: a thread goes down each column, and one for each frame draws the shapes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from anylane.common.compiled import ZERO, Array, pixel
from anylane.worlds.shading import put_pixel
from anylane.worlds.town.render.scene import PLANES, Scene, draw_actors, make_view, outline, shade

if TYPE_CHECKING:
    from anylane.common.gpu import Gpu


def render_on_gpu(gpu: "Gpu", envs: Array, scene: Scene, size: tuple[int, int]) -> Any:
    """As `draw_batch`, into a new tensor."""
    (height, width), scene = size, gpu.upload(scene)
    out = gpu.frames(len(envs), height * width * 3)
    for count, chosen, pixels in gpu.parts(envs, out, 4 * PLANES * (height + 1) * width):
        planes = gpu.zeros((count, PLANES, height + 1, width), np.float32)
        gpu.draw(_outline_thread, count, chosen, scene, planes)
        gpu.draw(_column_thread, count * width, planes, pixels)
        gpu.draw(_actors_thread, count, chosen, scene, height, width, pixels)
    return out


@pixel
def _outline_thread(index: int, envs: Array, scene: Scene, planes: Array) -> None:
    view = make_view(scene.view_range, scene.behind, planes.shape[2] - 1, planes.shape[3])
    outline(scene, envs[index], view, planes[index])


@pixel
def _column_thread(thread: int, planes: Array, out: Array) -> None:
    width = planes.shape[3]
    own, pixels, column = planes[thread // width], out[thread // width], thread % width
    a = b = c = d = e = f = ZERO
    for row in range(planes.shape[2] - 1):
        a, b, c = a + own[0, row, column], b + own[1, row, column], c + own[2, row, column]
        d, e, f = d + own[3, row, column], e + own[4, row, column], f + own[5, row, column]
        put_pixel(pixels, 3 * (row * width + column), shade((a, b, c, d, e, f)))


@pixel
def _actors_thread(index: int, envs: Array, scene: Scene, height: int, width: int, out: Array) -> None:
    draw_actors(scene, envs[index], make_view(scene.view_range, scene.behind, height, width), out[index])
