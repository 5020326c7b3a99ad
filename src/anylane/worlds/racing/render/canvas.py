"""Places on the canvas, and how much of each pixel a shape covers."""

import math
from typing import NamedTuple, TypeAlias

from anylane.common.compiled import Array, Record, device, f32, inlined, u64
from anylane.worlds.shading import Colour

WIDTH, HEIGHT, STRIP_TOP = 1000, 800, 700
SIDE = 96  # of the usual frame
DARKENING = 2  # levels that pygame's shrinking loses
_CAR_X, _CAR_Y = 500, 600
_FIRST_ZOOM, _ZOOM = 0.6, 16.2  # canvas pixels for each unit, at the start and from one second on

Spot: TypeAlias = tuple[float, float]  # a column and a row of the frame, in pixels


class View(NamedTuple):
    height: int
    width: int
    car: Spot
    zoom: float
    scale: Spot
    """Pixels for each unit."""
    x: float
    y: float
    cos: float
    sin: float


@device
def make_view(car: Record, height: int, width: int) -> View:
    zoom, across, down = _FIRST_ZOOM + (_ZOOM - _FIRST_ZOOM) * min(car.time, 1.0), width / WIDTH, height / HEIGHT
    pose = car.x, car.y, math.cos(car.heading), math.sin(car.heading)
    return View(height, width, (_CAR_X * across, _CAR_Y * down), zoom, (zoom * across, zoom * down), *pose)


@inlined
def beside_car(view: View, right: float, forward: float) -> Spot:
    return view.car[0] + view.scale[0] * right, view.car[1] - view.scale[1] * forward


@inlined
def on_ground(view: View, x: float, y: float) -> Spot:
    east, north = x - view.x, y - view.y
    return beside_car(view, east * view.cos + north * view.sin, north * view.cos - east * view.sin)


@device
def add_edge(plane: Array, view: View, start: Spot, end: Spot, weight: float) -> None:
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
def add_quad(plane: Array, view: View, a: Spot, b: Spot, c: Spot, d: Spot, weight: float) -> None:
    add_edge(plane, view, a, b, weight)
    add_edge(plane, view, b, c, weight)
    add_edge(plane, view, c, d, weight)
    add_edge(plane, view, d, a, weight)


@inlined
def cover(out: Array, view: View, row: int, column: int, colour: Colour, share: float) -> None:
    """Of a pixel of a flattened frame."""
    for channel in range(3):
        at = u64(3 * (row * view.width + column) + channel)
        out[at] = int(out[at] + share * (max(colour[channel] - DARKENING, 0.0) - out[at]) + 0.5)
