"""The CPU's way through a frame: along the rows, in loops that vectorize."""

import numpy as np

from anylane.common.compiled import ZERO, Array, Record, kernel, pixel, u64
from anylane.worlds.shading import put_pixel
from anylane.worlds.spaces import MAX_SIDE
from anylane.worlds.town.render.scene import PLANES, Scene, View, draw_actors, make_view, outline, shade

# The planes summed down to a row. In one record, the compiler knows that they do not overlap.
ROW = np.dtype([("sums", np.float32, (PLANES, MAX_SIDE)), ("rgb", np.int32, MAX_SIDE)])


@pixel
def _fill(view: View, planes: Array, row: Record, out: Array) -> None:
    """It leaves the planes empty."""
    sums, width = row.sums, u64(view.width)
    for plane in range(PLANES):
        for i in range(width):
            sums[plane, i] = planes[plane, view.height, i] = ZERO
    for number in range(view.height):
        for plane in range(PLANES):
            edges = planes[plane, number]
            for i in range(width):
                sums[plane, i] += edges[i]
                edges[i] = ZERO
        for i in range(width):
            row.rgb[i] = shade((sums[0, i], sums[1, i], sums[2, i], sums[3, i], sums[4, i], sums[5, i]))
        for column in range(view.width):
            put_pixel(out, 3 * (number * view.width + column), row.rgb[u64(column)])


@kernel
def draw_batch(envs: Array, scene: Scene, planes: Array, row: Array, out: Array) -> None:
    view = make_view(scene.view_range, scene.behind, planes.shape[1] - 1, planes.shape[2])
    for index, env in enumerate(envs):
        outline(scene, env, view, planes)
        _fill(view, planes, row[0], out[index])
        draw_actors(scene, env, view, out[index])
