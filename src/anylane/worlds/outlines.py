"""How much of each pixel a shape covers, from its outline."""

from typing import Any

from anylane.common.compiled import Array, device, f32, inlined, u64

type Spot = tuple[float, float]  # a column and a row of the frame, in pixels
type Frame = Any  # a named tuple with a height and a width. Its planes have one more row.


@device
def add_edge(plane: Array, view: Frame, start: Spot, end: Spot, weight: float) -> None:
    """Sums down a plane's columns are then the weight of the clockwise outlines around each pixel, by area."""
    if start[0] > end[0]:
        start, end, weight = end, start, -weight
    left, right = max(start[0], 0.0), min(end[0], float(view.width))
    if left >= right or weight == 0:
        return
    slope = (end[1] - start[1]) / (end[0] - start[0])
    while left < right:
        column = u64(int(left))
        stop = min(int(left) + 1.0, right)
        first, last = start[1] + slope * (left - start[0]), start[1] + slope * (stop - start[0])
        top, span = min(first, last), max(abs(last - first), 1e-6)
        bottom, density = min(top + span, float(view.height)), weight * (stop - left) / span
        if top < 0:
            plane[0, column] += f32(density * (min(bottom, 0.0) - top))
            top = 0.0
        while top < bottom:
            row = int(top)
            lower = min(row + 1.0, bottom)
            part, sunk = density * (lower - top), (top + lower) / 2 - row
            plane[u64(row), column] += f32(part * (1 - sunk))
            plane[u64(row + 1), column] += f32(part * sunk)
            top = lower
        left = stop


@inlined
def add_quad(plane: Array, view: Frame, a: Spot, b: Spot, c: Spot, d: Spot, weight: float) -> None:
    add_edge(plane, view, a, b, weight)
    add_edge(plane, view, b, c, weight)
    add_edge(plane, view, c, d, weight)
    add_edge(plane, view, d, a, weight)
