"""The GPU's way through a frame: a thread goes down each column, and one for each frame draws the shapes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from anylane.common.compiled import ZERO, Array, pixel
from anylane.worlds.racing.render.bodywork import draw_car
from anylane.worlds.racing.render.canvas import make_view
from anylane.worlds.racing.render.ground import PLANES, is_plain, make_ground, noise_seed, outline, shade
from anylane.worlds.racing.render.strip import above_strip, draw_strip
from anylane.worlds.shading import put_pixel

if TYPE_CHECKING:
    from anylane.common.gpu import Gpu


def render_on_gpu(gpu: "Gpu", envs: Array, arrays: tuple[Array, ...], size: tuple[int, int]) -> Any:
    """As `render_batch`, into a new tensor."""
    (height, width), (drawn, cars, tracks, keys, steps) = size, gpu.upload(arrays)
    out = gpu.frames(len(envs), height * width * 3)
    for count, chosen, pixels in gpu.parts(envs, out, 4 * PLANES * (height + 1) * width):
        planes = gpu.zeros((count, PLANES, height + 1, width), np.float32)
        gpu.draw(_outline, count, chosen, cars, tracks, planes)
        gpu.draw(_fill, count * width, chosen, drawn, cars, keys, steps, planes, pixels)
        gpu.draw(_finish, count, chosen, cars, planes, pixels)
    return out


@pixel
def _outline(index: int, envs: Array, cars: Array, tracks: Array, planes: Array) -> None:
    car = cars[envs[index]]
    view = make_view(car, planes.shape[2] - 1, planes.shape[3])
    outline(above_strip(view), tracks[envs[index]], car.tiles, planes[index])


@pixel
def _fill(
    thread: int, envs: Array, drawn: Array, cars: Array, keys: Array, steps: Array, planes: Array, out: Array
) -> None:
    """It leaves the planes empty."""
    height, width = planes.shape[2] - 1, planes.shape[3]
    index, column = thread // width, thread % width
    env, own, pixels = envs[index], planes[index], out[index]
    p, view, seed = drawn[env], above_strip(make_view(cars[env], height, width)), noise_seed(keys[env], steps[env])
    ground, plain, sums = make_ground(p, view), is_plain(p), (ZERO, ZERO, ZERO, ZERO)
    for row in range(view.height + 1):
        edges = own[0, row, column], own[1, row, column], own[2, row, column], own[3, row, column]
        sums = sums[0] + edges[0], sums[1] + edges[1], sums[2] + edges[2], sums[3] + edges[3]
        for plane in range(PLANES):
            own[plane, row, column] = ZERO
        if row < view.height:
            put_pixel(pixels, 3 * (row * width + column), shade(sums, column, row, ground, p, seed, plain))
    for row in range(view.height, height):
        put_pixel(pixels, 3 * (row * width + column), 0)


@pixel
def _finish(index: int, envs: Array, cars: Array, planes: Array, out: Array) -> None:
    car = cars[envs[index]]
    view = make_view(car, planes.shape[2] - 1, planes.shape[3])
    draw_car(view, car, planes[index], out[index])
    draw_strip(view, car, out[index])
