"""The colour of the ground: tiles, tape and their wear. Lengths are in tiles."""

import math
from typing import NamedTuple

from anylane.common.compiled import HALF, ONE, TWO, ZERO, Record, f32, i32, pixel, u32
from anylane.worlds.duckie.atlas import BEYOND, CURVE, INTERSECTION, ROAD, VERGE
from anylane.worlds.duckie.maps import EAST, NORTH, SOUTH, WEST
from anylane.worlds.duckie.render.camera import HALF_WIDTH, Camera
from anylane.worlds.duckie.render.shading import (
    FAR,
    Colour,
    Vector,
    blend,
    blotches,
    byte,
    cell_bits,
    floor,
    hsv,
    pick,
    saturate,
    scale,
    warm_white,
    wave,
)

# A curve's tape lies on the level sets of max(long, facet * (long + _FACET_SLOPE * short)), where long and short are
# the larger and smaller distance from the inner corner along the tile's sides. The official tile has a facet of 0.84.
_FACET_SLOPE, _FLAT_FACET, _BULGE = f32(0.46), f32(0.969), f32(0.129)
_CORNER_SLOPE = f32(0.85)  # inner corners are triangles
_STOP_LINE_START = f32(0.027)
_SEAM_WIDTH = f32(0.006)
_STAIN_FREQUENCY = f32(2.3)


class Ground(NamedTuple):
    x: float
    z: float
    per_metre: float
    columns: float
    rows: float
    pixel_angle: float
    per_height: float
    seed: int


class Tape(NamedTuple):
    white_middle: float
    white_width: float
    yellow_width: float
    yellow_shift: float
    dash_frequency: float
    dash_fill: float
    stop_depth: float
    facet: float
    faceting: float
    wobble: float


class Paint(NamedTuple):
    road: Colour
    verge: Colour
    beyond: Colour
    white: Colour
    yellow: Colour
    red: Colour
    road_grain: float
    verge_grain: float
    grain_frequency: float
    stains: float
    tile_contrast: float
    seams: float
    wear: float


@pixel
def make_ground(p: Record, town: Record, camera: Camera, seed: int, sharp: bool) -> Ground:
    per_metre = f32(1 / town.tile_size)
    # Defocus widens the filter under which tape is drawn, which costs nothing.
    pixel_angle = f32(1e-9) if sharp else math.hypot(camera.pixel_size, p.blur / HALF_WIDTH)
    x, height, z = scale(camera.position, per_metre)
    return Ground(x, z, per_metre, f32(town.columns), f32(town.rows), pixel_angle, ONE / height, seed)


@pixel
def make_tape(p: Record, per_metre: float) -> Tape:
    return Tape(
        (p.white_margin + HALF * p.white_width) * per_metre,
        p.white_width * per_metre,
        p.yellow_width * per_metre,
        p.yellow_shift * per_metre,
        ONE / (p.dash_pitch * per_metre),
        p.dash_fill,
        p.stop_line_depth * per_metre,
        _FLAT_FACET - _BULGE * p.curve_bulge,
        p.curve_facets,
        p.tape_wobble * per_metre,
    )


@pixel
def make_paint(p: Record, per_metre: float) -> Paint:
    return Paint(
        hsv(p.road_hue, p.road_saturation, p.road_brightness),
        hsv(p.verge_hue, p.verge_saturation, p.verge_brightness),
        hsv(p.floor_hue, p.floor_saturation, p.floor_brightness),
        warm_white(p.white_warmth, p.white_brightness),
        hsv(p.yellow_hue, p.yellow_saturation, p.yellow_brightness),
        hsv(p.red_hue, p.red_saturation, p.red_brightness),
        TWO * p.road_grain,
        TWO * p.verge_grain,
        ONE / (p.grain_size * per_metre),
        p.road_stains,
        TWO * p.tile_contrast,
        p.tile_seams,
        p.tape_wear,
    )


@pixel
def ground_depth(camera: Camera, direction: Vector) -> float:
    """`FAR` where the ray misses."""
    return min(camera.position[1] / max(-direction[1], f32(1e-6)), FAR)


@pixel
def ground_point(ground: Ground, direction: Vector, depth: float) -> tuple[float, float]:
    reach = depth * ground.per_metre
    return ground.x + reach * direction[0], ground.z + reach * direction[2]


@pixel
def cell_index(ground: Ground, x: float, z: float) -> int:
    """Into the town's cells, for any point at all."""
    column, row = min(max(floor(x), -ONE), ground.columns), min(max(floor(z), -ONE), ground.rows)
    return i32((row + ONE) * (ground.columns + TWO) + column + ONE)


@pixel
def _has(cell: int, bits: int) -> bool:
    return i32(cell & bits) != i32(0)


@pixel
def _band(distance: float, width: float, footprint: float, per_footprint: float) -> float:
    """The share of a pixel's footprint that a band covers, whose middle is `distance` away."""
    return saturate(min(HALF * (width + footprint) - abs(distance), width) * per_footprint)


@pixel
def _from_corner(tape: Tape, a: float, b: float) -> tuple[float, float]:
    """How far across a curve a point is, given its distances along the sides; and one over its true distance."""
    long, short = max(a, b), min(a, b)
    per_radius = ONE / math.sqrt(a * a + b * b + f32(1e-9))
    diagonal = TWO * a * b * per_radius * per_radius
    rounded = (a * a + b * b) * per_radius * (ONE - (_FLAT_FACET - tape.facet) * diagonal * diagonal)
    faceted = max(long, tape.facet * (long + _FACET_SLOPE * short))
    return rounded + tape.faceting * (faceted - rounded), per_radius


@pixel
def tape_cover(ground: Ground, tape: Tape, cell: int, x: float, z: float, depth: float) -> tuple[float, float, float]:
    """The shares of the pixel under white, yellow and red tape."""
    east, south = x - floor(x) - HALF, z - floor(z) - HALF
    opens_east, opens_south = _has(cell, 1 << EAST), _has(cell, 1 << SOUTH)
    is_curve, is_intersection = _has(cell, CURVE), _has(cell, INTERSECTION)

    # Straights and intersections, by the two edges nearest to the point
    to_side, to_end = HALF - abs(east), HALF - abs(south)
    side_is_open = _has(cell, 1 << EAST if east > ZERO else 1 << WEST)
    end_is_open = _has(cell, 1 << SOUTH if south > ZERO else 1 << NORTH)
    corner = _CORNER_SLOPE * (to_side + to_end)
    to_kerb = (corner if end_is_open else to_end) if side_is_open else to_side
    across, along = (south if opens_east else east), (east if opens_east else south)
    runs_east = (to_side >= to_end) if is_intersection else opens_east
    normal_x, normal_z = (ZERO if runs_east else ONE), (ONE if runs_east else ZERO)

    # Curves, about their inner corner
    from_x, from_z = east - (HALF if opens_east else -HALF), south - (HALF if opens_south else -HALF)
    radius, per_radius = _from_corner(tape, abs(from_x), abs(from_z))
    to_kerb = min(_CORNER_SLOPE * (abs(from_x) + abs(from_z)), ONE - radius) if is_curve else to_kerb
    across = radius - HALF if is_curve else across
    along = f32(0.42) * (abs(from_x) - abs(from_z)) * per_radius if is_curve else along
    normal_x, normal_z = (from_x * per_radius if is_curve else normal_x), (from_z * per_radius if is_curve else normal_z)

    # A pixel's footprint is a sliver: `width` across the line of sight, and stretched along it.
    width = depth * ground.per_metre * ground.pixel_angle
    stretch_x, stretch_z = (x - ground.x) * width * ground.per_height, (z - ground.z) * width * ground.per_height
    over = max(width, abs(stretch_x * normal_x + stretch_z * normal_z))
    lengthwise = max(width, abs(stretch_x * normal_z - stretch_z * normal_x)) * tape.dash_frequency
    per_over = ONE / over

    wobble = tape.wobble * wave(f32(1.1) * x + f32(0.9) * z)
    white = _band(to_kerb + wobble - tape.white_middle, tape.white_width, over, per_over)

    phase = along * tape.dash_frequency
    gap = _band(phase - floor(phase) - HALF, ONE - tape.dash_fill, lengthwise, ONE / lengthwise)
    gap += (ONE - tape.dash_fill - gap) * saturate(lengthwise - HALF)  # far dashes merge
    yellow = _band(across + wobble - tape.yellow_shift, tape.yellow_width, over, per_over) * (ONE - gap)

    # Traffic keeps right, so a stop line covers the half of an open edge that is to the right on the way in.
    rightwards = (east if south > ZERO else -east) if runs_east else (-south if east > ZERO else south)
    has_stop_line = is_intersection & (end_is_open if runs_east else side_is_open) & (rightwards > _STOP_LINE_START)
    red = _band(min(to_side, to_end) - HALF * tape.stop_depth, tape.stop_depth, over, per_over)

    is_road = _has(cell, ROAD)
    return (
        white if is_road else ZERO,
        yellow if is_road & (not is_intersection) else ZERO,
        red if has_stop_line else ZERO,
    )


@pixel
def grain(ground: Ground, paint: Paint, x: float, z: float, depth: float) -> float:
    """From -0.5 to 0.5, and fainter where a pixel averages many grains."""
    grains = depth * ground.per_metre * ground.pixel_angle * paint.grain_frequency
    bits = cell_bits(x * paint.grain_frequency, z * paint.grain_frequency, ground.seed)
    return (byte(bits, 3) - HALF) / max(grains, ONE)


@pixel
def tile_shade(ground: Ground, paint: Paint, x: float, z: float) -> float:
    return paint.tile_contrast * (byte(cell_bits(x, z, u32(~ground.seed)), 3) - HALF)


@pixel
def weathering(ground: Ground, paint: Paint, x: float, z: float, depth: float, speck: float) -> tuple[float, float]:
    """What stains and seams add to the ground's brightness, and the share of tape that is left."""
    stain = blotches(x * _STAIN_FREQUENCY + byte(ground.seed, 0), z * _STAIN_FREQUENCY + byte(ground.seed, 1))
    width = TWO * depth * ground.per_metre * ground.pixel_angle
    to_edge = HALF - max(abs(x - floor(x) - HALF), abs(z - floor(z) - HALF))
    seam = _band(to_edge, _SEAM_WIDTH, width, ONE / width)
    left = saturate(f32(4) * (HALF + HALF * stain + HALF * speck - paint.wear) + ONE + (ONE - TWO * paint.wear))
    return paint.stains * stain + paint.seams * seam, left


@pixel
def ground_colour(paint: Paint, cell: int, cover: tuple[float, float, float], speck: float, shade: float) -> Colour:
    is_verge, is_beyond = _has(cell, VERGE), _has(cell, BEYOND)
    base = pick(is_verge, paint.verge, pick(is_beyond, paint.beyond, paint.road))
    texture = ONE + (ZERO if is_beyond else speck * (paint.verge_grain if is_verge else paint.road_grain) + shade)
    colour = blend(scale(base, max(texture, ZERO)), paint.yellow, cover[1])
    return blend(blend(colour, paint.red, cover[2]), paint.white, cover[0])
