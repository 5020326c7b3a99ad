"""The field, the road and its kerbs."""

from typing import NamedTuple

from anylane.common.compiled import HALF, ONE, ZERO, Array, Record, device, f32, i32, inlined, pixel, u32
from anylane.randomization.streams import random_bits, stream
from anylane.worlds.outlines import Spot, add_edge, add_quad
from anylane.worlds.racing.render.canvas import DARKENING, SIDE, View, on_ground
from anylane.worlds.racing.track import COS, FIELD, HALF_WIDTH, KERB, KERB_WIDTH, SIN, STRIDE, TOUCHED, X, Y, before
from anylane.worlds.shading import Colour, add_scaled, blotches, byte, floor, grid_bits, saturate

ROAD, TINT, KERBS, WHITE, PLANES = range(5)
type Sums = tuple[float, float, float, float]
_NOISE = stream("noise")
_TINTS = (0.0, 2.0, 5.0)  # tiles are lighter by these in turn, until they are touched


@inlined
def _beside(view: View, track: Array, point: int, offset: float) -> Spot:
    return on_ground(view, track[point, X] + offset * track[point, COS], track[point, Y] + offset * track[point, SIN])


@inlined
def _weights(view: View, track: Array, tile: int) -> tuple[float, float]:
    """Of a tile in the planes of the road and of its tint: none if it is out of sight."""
    column, row = on_ground(view, track[tile, X], track[tile, Y])
    across, down = (HALF_WIDTH + 2 * STRIDE) * view.scale[0], (HALF_WIDTH + 2 * STRIDE) * view.scale[1]
    if not (-across < column < view.width + across and -down < row < view.height + down):
        return 0.0, 0.0
    return 1.0, 0.0 if track[tile, TOUCHED] else _TINTS[tile % 3]


@device
def outline(view: View, track: Array, tiles: int, planes: Array) -> None:
    """An edge between two tiles is added once, with the difference of their weights."""
    half = HALF_WIDTH + 0.5 / view.zoom  # pygame fills a polygon's boundary too
    last_road, last_tint = _weights(view, track, tiles - 1)
    for tile in range(tiles):
        road, tint = _weights(view, track, tile)
        if road or last_road:
            start = before(tile, tiles)
            near_left, near_right = _beside(view, track, start, -half), _beside(view, track, start, half)
            far_left, far_right = _beside(view, track, tile, -half), _beside(view, track, tile, half)
            for plane, weight, last in ((ROAD, road, last_road), (TINT, tint, last_tint)):
                add_edge(planes[plane], view, near_right, near_left, weight - last)
                add_edge(planes[plane], view, near_left, far_left, weight)
                add_edge(planes[plane], view, far_right, near_right, weight)
            if road and track[tile, KERB]:
                side = track[tile, KERB]
                near, far = (near_right, far_right) if side > 0 else (near_left, far_left)
                outer = side * (half + KERB_WIDTH)
                near_out, far_out = _beside(view, track, start, outer), _beside(view, track, tile, outer)
                add_quad(planes[KERBS], view, near, far, far_out, near_out, side)
                if tile % 2 == 0:
                    add_quad(planes[WHITE], view, near, far, far_out, near_out, side)
        last_road, last_tint = road, tint


class Ground(NamedTuple):
    corner: Spot
    """Where on the ground the first pixel is."""
    across: Spot
    down: Spot
    sharpness: float
    """Pixels for each unit."""
    per_period: float
    noise: float
    grass: Colour
    square: Colour
    road: Colour


@inlined
def _levels(red: float, green: float, blue: float) -> Colour:
    return floor(red), floor(green), floor(blue)


@device
def make_ground(p: Record, view: View) -> Ground:
    across = view.cos / view.scale[0], view.sin / view.scale[0]
    down = view.sin / view.scale[1], -view.cos / view.scale[1]
    left, up = 0.5 - view.car[0], 0.5 - view.car[1]
    channel, lighter = int(p.square_channel + 0.5), p.square_contrast
    return Ground(
        (f32(view.x + left * across[0] + up * down[0]), f32(view.y + left * across[1] + up * down[1])),
        (f32(across[0]), f32(across[1])),
        (f32(down[0]), f32(down[1])),
        f32((view.scale[0] + view.scale[1]) / 2),
        HALF / p.square_size,
        f32(p.pixel_noise * min(view.width / SIDE, 1.0)),  # as shrinking would average it
        _levels(p.grass_red, p.grass_green, p.grass_blue),
        (lighter if channel == 0 else ZERO, lighter if channel == 1 else ZERO, lighter if channel == 2 else ZERO),
        _levels(p.road_red, p.road_green, p.road_blue),
    )


@pixel
def _in_square(ground: Ground, along: float) -> float:
    phase = along * ground.per_period + f32(0.25)
    return saturate(HALF + (f32(0.25) - abs(phase - floor(phase) - HALF)) * (ground.sharpness / ground.per_period))


@pixel
def _to_byte(level: float) -> int:
    return i32(min(max(level + f32(0.5 - DARKENING), ZERO), f32(255 - DARKENING)))


@inlined
def noise_seed(key: int, step: int) -> int:
    return u32(random_bits(key, _NOISE, step))


@pixel
def is_plain(p: Record) -> bool:
    return p.grass_texture == 0 and p.road_texture == 0 and p.pixel_noise == 0


@pixel
def shade(sums: Sums, i: int, number: int, ground: Ground, p: Record, seed: int, is_plain: bool) -> int:
    """A pixel's colour, packed. `sums` are the planes summed down to it."""
    x = ground.corner[0] + ground.down[0] * f32(number) + ground.across[0] * f32(i32(i))
    y = ground.corner[1] + ground.down[1] * f32(number) + ground.across[1] * f32(i32(i))
    kerbs, white = saturate(sums[KERBS]), f32(255) * saturate(sums[WHITE])
    road = min(abs(sums[ROAD]), ONE - kerbs)
    grass = (ONE - kerbs - road) * saturate(HALF + (f32(FIELD) - max(abs(x), abs(y))) * ground.sharpness)
    grey = sums[TINT]
    if not is_plain:
        depth = grass * p.grass_texture + road * p.road_texture
        grey += depth * blotches(HALF * x / p.texture_size, HALF * y / p.texture_size)
        grey += ground.noise * (f32(2) * byte(grid_bits(i32(i), i32(number), seed), 1) - ONE)
    lawn = add_scaled(ground.grass, ground.square, _in_square(ground, x) * _in_square(ground, y))
    painted = grey + f32(255) * kerbs, grey + white, grey + white
    red, green, blue = add_scaled(add_scaled(painted, ground.road, road), lawn, grass)
    return i32(_to_byte(red) | _to_byte(green) << 8 | _to_byte(blue) << 16)
