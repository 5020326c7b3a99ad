"""Places on the canvas."""

import math
from typing import NamedTuple

from anylane.common.compiled import Array, Record, device, inlined, u64
from anylane.worlds.outlines import Spot
from anylane.worlds.shading import Colour

WIDTH, HEIGHT, STRIP_TOP = 1000, 800, 700
SIDE = 96  # of the usual frame
DARKENING = 2  # levels that pygame's shrinking loses
_CAR_X, _CAR_Y = 500, 600
_FIRST_ZOOM, _ZOOM = 0.6, 16.2  # canvas pixels for each unit, at the start and from one second on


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


@inlined
def cover(out: Array, view: View, row: int, column: int, colour: Colour, share: float) -> None:
    """Of a pixel of a flattened frame."""
    for channel in range(3):
        at = u64(3 * (row * view.width + column) + channel)
        out[at] = int(out[at] + share * (max(colour[channel] - DARKENING, 0.0) - out[at]) + 0.5)
