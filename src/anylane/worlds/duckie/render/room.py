"""What surrounds the town: four walls with furniture, and a sky or a ceiling with lamps."""

from typing import NamedTuple

from anylane.common.compiled import HALF, ONE, TWO, ZERO, Record, f32, pixel
from anylane.worlds.duckie.render.camera import Camera
from anylane.worlds.shading import FAR, Colour, Vector, blend, byte, cell_bits, floor, hsv, pick, scale

_LAMP = (f32(3), f32(3), f32(2.7))  # brighter than white, so that lamps still show in a dim room


class Room(NamedTuple):
    sky: Colour
    wall: Colour
    # The walls, from the camera
    west: float
    east: float
    north: float
    south: float
    wall_height: float
    clutter: float
    clutter_frequency: float
    seed: int


@pixel
def make_room(p: Record, town: Record, camera: Camera, seed: int) -> Room:
    x, _, z = camera.position
    return Room(
        hsv(p.sky_hue, p.sky_saturation, p.sky_brightness),
        hsv(p.wall_hue, p.wall_saturation, p.wall_brightness),
        -p.wall_distance - x,
        f32(town.columns * town.tile_size) + p.wall_distance - x,
        -p.wall_distance - z,
        f32(town.rows * town.tile_size) + p.wall_distance - z,
        p.wall_height,
        p.clutter,
        ONE / p.clutter_size,
        seed,
    )


@pixel
def _wall_depths(room: Room, direction: Vector) -> tuple[float, float]:
    """To the east or west wall, and to the north or south one. Negative from outside, looking away."""
    to_side = (room.east if direction[0] > ZERO else -room.west) / max(abs(direction[0]), f32(1e-6))
    return to_side, (room.south if direction[2] > ZERO else -room.north) / max(abs(direction[2]), f32(1e-6))


@pixel
def room_colour(room: Room, camera: Camera, direction: Vector, behind: Colour, depth: float) -> tuple[Colour, float]:
    """The colour and depth of a pixel that showed the ground or the sky so far."""
    to_side, to_end = _wall_depths(room, direction)
    to_wall = min(to_side, to_end)
    height = camera.position[1] + to_wall * direction[1]
    is_wall = (to_wall > ZERO) & (to_wall < depth) & (height < room.wall_height)

    # One grid of random cells serves as furniture on a wall and as lamps on a ceiling two metres up.
    reach = to_wall if is_wall else TWO / max(direction[1], f32(0.05))
    x, z = camera.position[0] + reach * direction[0], camera.position[2] + reach * direction[2]
    a = (x + z) * room.clutter_frequency if is_wall else HALF * x
    stagger = floor(a) * f32(0.618)
    b = height * room.clutter_frequency * (HALF + TWO * (stagger - floor(stagger))) if is_wall else HALF * z
    bits = cell_bits(a, b, room.seed)
    inset = max(abs(a - floor(a) - HALF), abs(b - floor(b) - HALF))
    is_filled = (byte(bits, 3) < room.clutter) & (
        inset < (f32(0.3) + f32(0.3) * byte(bits, 0) if is_wall else f32(0.14))
    )

    grey = byte(bits, 2) * byte(bits, 2)
    furniture = blend((grey, grey, grey), (byte(bits, 0), byte(bits, 1), grey), f32(0.25))
    wall = scale(pick(is_filled, furniture, room.wall), ONE if to_side < to_end else f32(0.8))
    is_lamp = is_filled & (direction[1] > f32(0.08))
    return pick(is_wall, wall, pick(is_lamp, _LAMP, behind)), (min(to_wall, FAR) if is_wall else depth)
