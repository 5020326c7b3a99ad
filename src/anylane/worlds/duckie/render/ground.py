"""Where rays meet the ground, and the look of its surfaces. Lengths are in tiles."""

import math
from typing import NamedTuple

from anylane.common.compiled import HALF, ONE, TWO, ZERO, Record, f32, i32, pixel, u32
from anylane.worlds.duckie.atlas import ASPHALT, BEYOND, VERGE
from anylane.worlds.duckie.render.camera import HALF_WIDTH, Camera
from anylane.worlds.shading import (
    FAR,
    Colour,
    Vector,
    band,
    blotches,
    byte,
    cell_bits,
    floor,
    hsv,
    pick,
    saturate,
    scale,
)

_SEAM_WIDTH = f32(0.006)
_STAIN_FREQUENCY = f32(2.3)


class Ground(NamedTuple):
    # The camera
    x: float
    z: float
    per_height: float
    pixel_width: float  # at a depth of 1
    per_metre: float
    columns: float
    rows: float
    seed: int
    road: Colour
    asphalt: Colour  # tiles of the road's material that are no road
    verge: Colour
    beyond: Colour
    road_grain: float
    verge_grain: float
    grain_frequency: float
    stains: float
    tile_contrast: float
    seams: float
    wear: float


class Tile(NamedTuple):
    kind: int
    # Its centre, and the turn that takes the world into its own orientation
    x: float
    z: float
    cos: float
    sin: float
    colour: Colour
    grain: float
    weathering: float


@pixel
def make_ground(p: Record, town: Record, camera: Camera, seed: int, flat: bool) -> Ground:
    per_metre = f32(1 / town.tile_size)
    # Defocus widens the filter under which tape is drawn, which costs nothing.
    pixel_angle = f32(1e-9) if flat else math.hypot(camera.pixel_size, p.blur / HALF_WIDTH)
    x, height, z = scale(camera.position, per_metre)
    road = hsv(p.road_hue, p.road_saturation, p.road_brightness)
    verge = hsv(p.verge_hue, p.verge_saturation, p.verge_brightness)
    return Ground(
        x,
        z,
        ONE / height,
        pixel_angle * per_metre,
        per_metre,
        f32(town.columns),
        f32(town.rows),
        seed,
        road,
        pick(flat, verge, road),
        verge,
        hsv(p.floor_hue, p.floor_saturation, p.floor_brightness),
        TWO * p.road_grain,
        TWO * p.verge_grain,
        ONE / (p.grain_size * per_metre),
        p.road_stains,
        TWO * p.tile_contrast,
        p.tile_seams,
        p.tape_wear,
    )


@pixel
def meet_ground(ground: Ground, camera: Camera, direction: Vector) -> tuple[float, float, float]:
    """Depth, x and z. The depth is `FAR` where the ray misses."""
    depth = min(camera.position[1] / max(-direction[1], f32(1e-6)), FAR)
    reach = depth * ground.per_metre
    return depth, ground.x + reach * direction[0], ground.z + reach * direction[2]


@pixel
def cell_index(ground: Ground, depth: float, x: float, z: float) -> int:
    """Into the town's cells, for any point at all. The sky counts as beyond the tiles."""
    column, row = min(max(floor(x), -ONE), ground.columns), min(max(floor(z), -ONE), ground.rows)
    return i32(row * (ground.columns + TWO) + column + (ground.columns + f32(3)) if depth < FAR else ZERO)


@pixel
def make_tile(ground: Ground, cell: int, x: float, z: float) -> Tile:
    """From its cell and any point on it."""
    kind, turns = cell >> 2, cell & 3
    cos, sin = f32((1 - turns) * (1 - (turns & 1))), f32((2 - turns) * (turns & 1))
    shade = ONE + ground.tile_contrast * (byte(cell_bits(x, z, u32(~ground.seed)), 3) - HALF)
    material = pick(kind == VERGE, ground.verge, pick(kind == ASPHALT, ground.asphalt, ground.road))
    colour = pick(kind == BEYOND, ground.beyond, scale(material, shade))
    grain, laid = (ground.verge_grain if kind == VERGE else ground.road_grain), (ZERO if kind == BEYOND else ONE)
    return Tile(kind, floor(x) + HALF, floor(z) + HALF, cos, sin, colour, grain * laid, laid)


@pixel
def speck(ground: Ground, depth: float, x: float, z: float) -> float:
    """The grain, from -0.5 to 0.5, and fainter where a pixel averages many grains."""
    bits = cell_bits(x * ground.grain_frequency, z * ground.grain_frequency, ground.seed)
    return (byte(bits, 3) - HALF) / max(depth * ground.pixel_width * ground.grain_frequency, ONE)


@pixel
def is_weathered(ground: Ground) -> bool:
    return ground.stains != 0 or ground.seams != 0 or ground.wear != 0


@pixel
def weathering(ground: Ground, depth: float, x: float, z: float, grain: float) -> tuple[float, float]:
    """What stains and seams add to the ground's brightness, and the share of tape that is left."""
    stain = blotches(x * _STAIN_FREQUENCY + byte(ground.seed, 0), z * _STAIN_FREQUENCY + byte(ground.seed, 1))
    to_edge = HALF - max(abs(x - floor(x) - HALF), abs(z - floor(z) - HALF))
    seam = band(to_edge, _SEAM_WIDTH, TWO * depth * ground.pixel_width)
    left = saturate(TWO * (stain + grain) + f32(4) - f32(7) * ground.wear)
    return ground.stains * stain + ground.seams * seam, left


@pixel
def bare_colour(tile: Tile, grain: float, stain: float) -> Colour:
    return scale(tile.colour, max(ONE + grain * tile.grain + stain * tile.weathering, ZERO))
