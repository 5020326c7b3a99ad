"""Whole frames."""

import numpy as np

from anylane.common.compiled import Array, kernel, u32
from anylane.randomization.streams import random_bits, stream
from anylane.worlds.racing.render import ground
from anylane.worlds.racing.render.bodywork import draw_car
from anylane.worlds.racing.render.canvas import View, make_view
from anylane.worlds.racing.render.strip import draw_strip, ground_rows

_NOISE = stream("noise")


class Renderer:
    """Keeps the scratch space of the last size."""

    def __init__(self) -> None:
        self._planes, self._row = np.zeros((0, 0, 0), np.float32), np.zeros(1, ground.ROW)

    def draw(
        self, envs: Array, drawn: Array, cars: Array, tracks: Array, keys: Array, steps: Array, size: tuple[int, int]
    ) -> Array:
        if self._planes.shape != (shape := (ground.PLANES, size[0] + 1, size[1])):
            self._planes = np.zeros(shape, np.float32)
        out = np.empty((len(envs), size[0] * size[1] * 3), np.uint8)
        _draw_batch(np.ascontiguousarray(envs), drawn, cars, tracks, keys, steps, self._planes, self._row, out)
        return out.reshape(len(envs), *size, 3)


@kernel
def _draw_batch(
    envs: Array, drawn: Array, cars: Array, tracks: Array, keys: Array, steps: Array, planes: Array, row: Array,
    out: Array,
) -> None:  # fmt: skip
    for index, env in enumerate(envs):
        view = make_view(cars[env], planes.shape[1] - 1, planes.shape[2])
        above_strip = View(ground_rows(view.height), *view[1:])
        ground.outline(above_strip, tracks[env], cars[env].tiles, planes)
        ground.fill(
            above_strip, drawn[env], u32(random_bits(keys[env], _NOISE, steps[env])), planes, row[0], out[index]
        )
        draw_car(view, cars[env], planes, out[index])
        draw_strip(view, cars[env], out[index])
