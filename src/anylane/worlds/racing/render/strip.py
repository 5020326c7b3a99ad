"""The instruments along the bottom of the frame. Sizes are in pixels of the canvas."""

import math

from anylane.common.compiled import Array, Record, device, inlined, u64
from anylane.worlds.racing.render.canvas import DARKENING, HEIGHT, STRIP_TOP, WIDTH, View, cover
from anylane.worlds.shading import Colour

_WHITE, _BLACK = (255.0, 255.0, 255.0), (0.0, 0.0, 0.0)
_BLUE, _VIOLET, _GREEN, _RED = (0.0, 0.0, 255.0), (51.0, 0.0, 255.0), (0.0, 255.0, 0.0), (255.0, 0.0, 0.0)
SPEED_BAR, SPIN_BAR = 0.4, 0.2  # for each unit/s, and for each rad/s
_BASE, _BAR, _LEVEL = 780.0, 25.0, (720.0, 761.0)

# The score is in seven segments, which at 96 x 96 differ little from a font. Each is (left, top, right, bottom).
_SEGMENTS = (
    *((0.0, 0.0, 20.0, 5.0), (14.0, 5.0, 20.0, 15.0), (14.0, 15.0, 20.0, 25.0), (0.0, 25.0, 20.0, 30.0)),
    *((0.0, 15.0, 6.0, 25.0), (0.0, 5.0, 6.0, 15.0), (6.0, 12.5, 14.0, 17.5)),
)
_LIT = (0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7D, 0x07, 0x7F, 0x6F)
_MINUS, _FIRST_DIGIT, _DIGIT_STEP = 0x40, (15.0, 734.0), 23.3


@device
def _box(out: Array, view: View, left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
    """Inside the strip, shapes add up, so that those which share a pixel both count."""
    across, down = view.width / WIDTH, view.height / HEIGHT
    left, right = max(left * across, 0.0), min(right * across, float(view.width))
    top, bottom = max(top * down, 0.0), min(bottom * down, float(view.height))
    for row in range(int(top), math.ceil(bottom)):
        tall = min(bottom, row + 1.0) - max(top, float(row))
        start = left
        while start < right:  # a counted loop would be vectorized at every call, which takes seconds to compile
            column = int(start)
            share, start = tall * (min(right, column + 1.0) - start), column + 1.0
            if row < STRIP_TOP * down:
                cover(out, view, row, column, colour, share)
                continue
            for channel in range(3):
                at = u64(3 * (row * view.width + column) + channel)
                out[at] = min(int(out[at] + share * max(colour[channel] - DARKENING, 0.0) + 0.5), 255 - DARKENING)


@inlined
def _upright(out: Array, view: View, left: float, length: float, colour: Colour) -> None:
    """pygame rounds corners down and fills the boundary too, so the least value shows."""
    if abs(length) > 2e-5:
        tip = math.floor(_BASE - length)
        _box(out, view, left, min(tip, _BASE), left + _BAR, max(tip, _BASE) + 1, colour)


@inlined
def _level(out: Array, view: View, middle: float, length: float, colour: Colour) -> None:
    if abs(length) > 1e-2:
        tip = math.floor(middle + length)
        _box(out, view, min(tip, middle), _LEVEL[0], max(tip, middle) + 1, _LEVEL[1], colour)


@device
def _write_score(out: Array, view: View, tally: float) -> None:
    rest = int(abs(tally) + 0.5)
    for place in range(3, -1, -1):
        lit, rest = _MINUS if place == 0 and tally < 0 else _LIT[rest % 10], rest // 10
        x, y = _FIRST_DIGIT[0] + place * _DIGIT_STEP, _FIRST_DIGIT[1]
        for segment in range(len(_SEGMENTS)):
            if lit >> segment & 1:
                left, top, right, bottom = _SEGMENTS[segment]
                _box(out, view, x + left, y + top, x + right, y + bottom, _WHITE)


@device
def draw_strip(view: View, car: Record, out: Array) -> None:
    """On a frame that is black below the ground."""
    first = above_strip(view).height
    _box(out, view, 0.0, float(STRIP_TOP), float(WIDTH), first * HEIGHT / view.height, _BLACK)
    _write_score(out, view, car.tally)
    _upright(out, view, 125.0, SPEED_BAR * math.hypot(car.east_speed, car.north_speed), _WHITE)
    for wheel in range(4):
        _upright(out, view, 175 + _BAR * wheel, SPIN_BAR * car.spins[wheel], _BLUE if wheel < 2 else _VIOLET)
    _level(out, view, 500.0, -250 * car.wheel_angle, _GREEN)
    _level(out, view, 750.0, -20 * car.turn_rate, _RED)


@inlined
def above_strip(view: View) -> View:
    """With only the rows that show any of the ground."""
    return View(-(-view.height * STRIP_TOP // HEIGHT), *view[1:])
