"""The CPU's way through a frame: along its rows, in loops that vectorize."""

import numpy as np

from anylane.common.compiled import ZERO, Array, Record, kernel, pixel, u64
from anylane.worlds.racing.render.bodywork import draw_car
from anylane.worlds.racing.render.canvas import View, make_view
from anylane.worlds.racing.render.ground import (
    KERBS,
    ROAD,
    TINT,
    WHITE,
    Sums,
    is_plain,
    make_ground,
    noise_seed,
    outline,
    shade,
)
from anylane.worlds.racing.render.strip import above_strip, draw_strip
from anylane.worlds.shading import put_pixel
from anylane.worlds.spaces import MAX_SIDE

# The planes summed down to a row. In one record, the compiler knows that they do not overlap.
ROW = np.dtype(
    [*((name, np.float32, MAX_SIDE) for name in ("road", "tint", "kerbs", "white")), ("rgb", "i4", MAX_SIDE)]
)


@pixel
def _gather(sums: Array, edges: Array, width: int) -> None:
    for i in range(u64(width)):
        sums[i] += edges[i]
        edges[i] = ZERO


@pixel
def _sums(row: Record, i: int) -> Sums:
    return row.road[i], row.tint[i], row.kerbs[i], row.white[i]


@pixel
def _fill(view: View, p: Record, seed: int, planes: Array, row: Record, out: Array) -> None:
    """The view's rows, from the outlines. It leaves the planes empty."""
    ground, width = make_ground(p, view), u64(view.width)
    for i in range(width):
        row.road[i] = row.tint[i] = row.kerbs[i] = row.white[i] = ZERO
    for number in range(view.height + 1):
        _gather(row.road, planes[ROAD, number], view.width)
        _gather(row.tint, planes[TINT, number], view.width)
        _gather(row.kerbs, planes[KERBS, number], view.width)
        _gather(row.white, planes[WHITE, number], view.width)
        if number == view.height:
            break
        if is_plain(p):
            for i in range(width):
                row.rgb[i] = shade(_sums(row, i), i, number, ground, p, seed, True)
        else:
            for i in range(width):
                row.rgb[i] = shade(_sums(row, i), i, number, ground, p, seed, False)
        start = 3 * number * view.width
        for column in range(view.width):
            put_pixel(out, start + 3 * column, row.rgb[u64(column)])


@kernel
def render_batch(
    envs: Array, drawn: Array, cars: Array, tracks: Array, keys: Array, steps: Array, planes: Array, row: Array,
    out: Array,
) -> None:  # fmt: skip
    for index, env in enumerate(envs):
        view = make_view(cars[env], planes.shape[1] - 1, planes.shape[2])
        outline(above_strip(view), tracks[env], cars[env].tiles, planes)
        _fill(above_strip(view), drawn[env], noise_seed(keys[env], steps[env]), planes, row[0], out[index])
        for at in range(u64(3 * above_strip(view).height * view.width), u64(out.shape[1])):
            out[index, at] = 0
        draw_car(view, cars[env], planes, out[index])
        draw_strip(view, cars[env], out[index])
