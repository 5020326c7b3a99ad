"""The tape on each kind of road tile. Lengths are in tiles, and (a, b) is east and south of the tile's centre once the
tile is turned to its own orientation."""

import math
from typing import NamedTuple

from anylane.common.compiled import HALF, ONE, TWO, ZERO, Record, f32, pixel
from anylane.worlds.duckie.atlas import THREE_WAY
from anylane.worlds.duckie.render.ground import Ground, Tile
from anylane.worlds.shading import Colour, band, blend, floor, hsv, saturate, warm_white, wave

# A curve's tape lies on the level sets of max(long, facet * (long + _FACET_SLOPE * short)), where long and short are
# the larger and smaller distance from the inner corner along the tile's sides. The official tile has a facet of 0.84.
_FACET_SLOPE, _FLAT_FACET, _BULGE = f32(0.46), f32(0.969), f32(0.129)
_CORNER_SLOPE = f32(0.85)  # inner corners are triangles
_STOP_LINE_START = f32(0.027)


class Tape(NamedTuple):
    white: Colour
    yellow: Colour
    red: Colour
    white_middle: float
    white_width: float
    yellow_width: float
    yellow_shift: float
    dash_frequency: float
    dash_gap: float
    stop_depth: float
    facet: float
    faceting: float
    wobble: float


class Spot(NamedTuple):
    """A pixel's footprint on a tile: a sliver that is `width` across the line of sight and stretched along it."""

    a: float
    b: float
    width: float
    stretch_a: float
    stretch_b: float
    wobble: float


@pixel
def make_tape(p: Record, per_metre: float) -> Tape:
    return Tape(
        warm_white(p.white_warmth, p.white_brightness),
        hsv(p.yellow_hue, p.yellow_saturation, p.yellow_brightness),
        hsv(p.red_hue, p.red_saturation, p.red_brightness),
        (p.white_margin + HALF * p.white_width) * per_metre,
        p.white_width * per_metre,
        p.yellow_width * per_metre,
        p.yellow_shift * per_metre,
        ONE / (p.dash_pitch * per_metre),
        ONE - p.dash_fill,
        p.stop_line_depth * per_metre,
        _FLAT_FACET - _BULGE * p.curve_bulge,
        p.curve_facets,
        p.tape_wobble * per_metre,
    )


@pixel
def _turned(tile: Tile, east: float, south: float) -> tuple[float, float]:
    return east * tile.cos + south * tile.sin, south * tile.cos - east * tile.sin


@pixel
def make_spot(ground: Ground, tape: Tape, tile: Tile, depth: float, x: float, z: float) -> Spot:
    a, b = _turned(tile, x - tile.x, z - tile.z)
    eye_a, eye_b = _turned(tile, ground.x - tile.x, ground.z - tile.z)
    width = depth * ground.pixel_width
    stretch = width * ground.per_height
    wobble = tape.wobble * wave(f32(1.1) * x + f32(0.9) * z)
    return Spot(a, b, width, (a - eye_a) * stretch, (b - eye_b) * stretch, wobble)


@pixel
def _two_lanes(
    tape: Tape, spot: Spot, to_kerb: float, across: float, along: float, stretch_across: float, stretch_along: float,
    colour: Colour, left: float,
) -> Colour:  # fmt: skip
    """White kerbs and a dashed yellow middle."""
    over = max(spot.width, abs(stretch_across))
    phase, lengthwise = along * tape.dash_frequency, max(spot.width, abs(stretch_along)) * tape.dash_frequency
    gap = band(phase - floor(phase) - HALF, tape.dash_gap, lengthwise)
    gap += (tape.dash_gap - gap) * saturate(lengthwise - HALF)  # far dashes merge
    yellow = band(across + spot.wobble - tape.yellow_shift, tape.yellow_width, over) * (ONE - gap)
    white = band(to_kerb + spot.wobble - tape.white_middle, tape.white_width, over)
    return blend(blend(colour, tape.yellow, yellow * left), tape.white, white * left)


@pixel
def tape_straight(tape: Tape, spot: Spot, colour: Colour, left: float) -> Colour:
    """`colour` with the tape laid over it, of which the share `left` has not worn off."""
    return _two_lanes(tape, spot, HALF - abs(spot.a), spot.a, spot.b, spot.stretch_a, spot.stretch_b, colour, left)


@pixel
def tape_curve(tape: Tape, spot: Spot, colour: Colour, left: float) -> Colour:
    a, b = spot.a + HALF, spot.b + HALF  # from the inner corner
    squared = a * a + b * b + f32(1e-9)
    per_radius = ONE / math.sqrt(squared)
    cos, sin = a * per_radius, b * per_radius
    diagonal = TWO * cos * sin
    rounded = squared * per_radius * (ONE - (_FLAT_FACET - tape.facet) * diagonal * diagonal)
    faceted = max(max(a, b), tape.facet * (max(a, b) + _FACET_SLOPE * min(a, b)))
    radius = rounded + tape.faceting * (faceted - rounded)
    to_kerb, along = min(_CORNER_SLOPE * (a + b), ONE - radius), f32(0.34) * (cos - sin)
    outwards, around = spot.stretch_a * cos + spot.stretch_b * sin, spot.stretch_a * sin - spot.stretch_b * cos
    return _two_lanes(tape, spot, to_kerb, radius - HALF, along, outwards, around, colour, left)


@pixel
def tape_intersection(tape: Tape, tile: Tile, spot: Spot, colour: Colour, left: float) -> Colour:
    to_side, to_end = HALF - abs(spot.a), HALF - abs(spot.b)
    is_closed, near_end = (tile.kind == THREE_WAY) & (spot.a > ZERO), to_end < to_side
    over = max(spot.width, abs(spot.stretch_b if near_end else spot.stretch_a))
    to_kerb = to_side if is_closed else _CORNER_SLOPE * (to_side + to_end)
    white = band(to_kerb + spot.wobble - tape.white_middle, tape.white_width, over)
    # Traffic keeps right, so a stop line covers the half of an open edge that is to the right on the way in.
    rightwards = (spot.a if spot.b > ZERO else -spot.a) if near_end else (-spot.b if spot.a > ZERO else spot.b)
    has_stop_line = (near_end | (not is_closed)) & (rightwards > _STOP_LINE_START)
    red = band(min(to_side, to_end) - HALF * tape.stop_depth, tape.stop_depth, over) if has_stop_line else ZERO
    return blend(blend(colour, tape.red, red * left), tape.white, white * left)
