"""The car, on top of the ground."""

import math

from anylane.common.compiled import Array, Record, device, inlined
from anylane.worlds.outlines import Spot, add_edge, add_quad
from anylane.worlds.racing.car import HALF_TREAD, WHEEL_RADIUS, WHEELS
from anylane.worlds.racing.render.canvas import View, beside_car, cover

# The right half of the hull's outline, from its nose, as (right, forward)
_HULL = (
    *((0.0, 2.6), (1.2, 2.6), (1.2, 2.2), (0.31, 2.2), (0.4, 0.4), (0.5, 0.4), (1.0, -0.2), (1.0, -0.8)),
    *((0.4, -1.8), (1.0, -1.8), (1.0, -2.4), (0.0, -2.4)),
)
_EXTENT = (1.8, 2.7)
_RED, _TYRE = (204.0, 0.0, 0.0), (16.0, 16.0, 16.0)  # a tyre's moving stripe is drawn as its mean


@inlined
def _corner(view: View, wheel: int, cos: float, sin: float, right: float, forward: float) -> Spot:
    right, forward = right * (HALF_TREAD + 0.5 / view.zoom), forward * (WHEEL_RADIUS + 0.5 / view.zoom)
    return beside_car(
        view, WHEELS[wheel][0] + right * cos - forward * sin, WHEELS[wheel][1] + right * sin + forward * cos
    )


@device
def draw_car(view: View, car: Record, planes: Array, out: Array) -> None:
    """It leaves the planes empty."""
    hull, tyres, boundary = planes[0], planes[1], 0.5 / view.zoom
    for index in range(len(_HULL) - 1):
        (right, forward), (next_right, next_forward) = _HULL[index], _HULL[index + 1]
        for side in (-1.0, 1.0):
            start = beside_car(view, side * (right + boundary * (right > 0)), forward)
            end = beside_car(view, side * (next_right + boundary * (next_right > 0)), next_forward)
            add_edge(hull, view, start, end, side)
    for wheel in range(4):
        cos, sin = (math.cos(car.wheel_angle), math.sin(car.wheel_angle)) if wheel < 2 else (1.0, 0.0)
        front = _corner(view, wheel, cos, sin, -1, 1), _corner(view, wheel, cos, sin, 1, 1)
        back = _corner(view, wheel, cos, sin, 1, -1), _corner(view, wheel, cos, sin, -1, -1)
        add_quad(tyres, view, front[0], front[1], back[0], back[1], 1.0)

    left, top = beside_car(view, -_EXTENT[0] - 2 * boundary, _EXTENT[1] + 2 * boundary)
    right, bottom = beside_car(view, _EXTENT[0] + 2 * boundary, -_EXTENT[1] - 2 * boundary)
    for column in range(int(left), int(right) + 1):
        red = dark = 0.0
        for row in range(int(top), int(bottom) + 2):
            red, dark = red + hull[row, column], dark + tyres[row, column]
            hull[row, column] = tyres[row, column] = 0
            if red + dark > 1e-3:
                # Side by side in a pixel, rather than one through the other
                cover(out, view, row, column, _TYRE, min(dark / max(1 - red, 1e-3), 1.0))
                cover(out, view, row, column, _RED, min(red, 1.0))
