"""The CPU's way through a frame: short loops over one row, which stay in the first-level cache and vectorize."""

import numpy as np
from llvmlite.binding import get_host_cpu_features

from anylane.common.compiled import ONE, ZERO, Array, Record, i32, kernel, pixel, u64
from anylane.worlds.duckie.atlas import BEYOND, CURVE, STRAIGHT
from anylane.worlds.duckie.render import ground as grounds
from anylane.worlds.duckie.render import light as lights
from anylane.worlds.duckie.render import room as rooms
from anylane.worlds.duckie.render import sensor as sensors
from anylane.worlds.duckie.render import tape as tapes
from anylane.worlds.duckie.render.camera import Camera, column_part, row_meets_ground, row_part
from anylane.worlds.duckie.render.sensor import MAX_SMEAR
from anylane.worlds.duckie.render.solids import is_box, meet_box, meet_round, unpack
from anylane.worlds.duckie.render.stages import make_stages, solids_in_view
from anylane.worlds.shading import FAR, Colour, Vector, add_scaled, pick, put_pixel
from anylane.worlds.spaces import MAX_SIDE

# Loops run over whole vectors, since a scalar tail would cost more than the rest.
LANES = 16 if get_host_cpu_features().get("avx512f") else 8

# One record holds every plane, so the compiler knows that they do not overlap.
_TRIPLES = {
    ("red", "green", "blue"): ("", "above_", "middle_", "smeared_"),
    ("x", "y", "z"): ("ray_", "column_"),
}
_PLANES = (
    *("depth", "x", "z", "grain", "shade", "tape_left", "led"),
    *(kind + part for parts, kinds in _TRIPLES.items() for kind in kinds for part in parts),
)
_LENGTH = MAX_SIDE + 2 * MAX_SMEAR + 16
ROW = np.dtype([(name, np.float32, _LENGTH) for name in _PLANES] + [("cell", np.int32, _LENGTH)])


@pixel
def _colour(row: Record, i: int) -> Colour:
    return row.red[u64(i)], row.green[u64(i)], row.blue[u64(i)]


@pixel
def _set_colour(row: Record, i: int, colour: Colour) -> None:
    row.red[u64(i)], row.green[u64(i)], row.blue[u64(i)] = colour


@pixel
def _ray(row: Record, i: int) -> Vector:
    return row.ray_x[u64(i)], row.ray_y[u64(i)], row.ray_z[u64(i)]


@pixel
def _whole_vectors(count: int) -> int:
    return (count + LANES - 1) & -LANES


@pixel
def _cast(row: Record, count: int, number: int, camera: Camera) -> None:
    rest = row_part(camera, i32(number))
    for i in range(count):
        across = row.column_x[i], row.column_y[i], row.column_z[i]
        row.ray_x[i], row.ray_y[i], row.ray_z[i] = add_scaled(across, rest, ONE)


@pixel
def _meet_ground(row: Record, count: int, camera: Camera, ground: grounds.Ground) -> None:
    for i in range(count):
        row.depth[i], row.x[i], row.z[i] = grounds.meet_ground(ground, camera, _ray(row, i))
    for i in range(count):
        row.cell[i] = grounds.cell_index(ground, row.depth[i], row.x[i], row.z[i])
    for i in range(count):
        row.grain[i] = grounds.speck(ground, row.depth[i], row.x[i], row.z[i])
        row.shade[i], row.tape_left[i] = ZERO, ONE
    if grounds.is_weathered(ground):
        for i in range(count):
            row.shade[i], row.tape_left[i] = grounds.weathering(ground, row.depth[i], row.x[i], row.z[i], row.grain[i])


@pixel
def _end_of_run(row: Record, start: int, count: int) -> int:
    """The first pixel after `start` that lies on another tile. Tiles are convex, so the search may skip."""
    cell, end = row.cell[u64(start)], start
    while end + LANES < count and row.cell[u64(end + LANES)] == cell:
        end += LANES
    while end < count and row.cell[u64(end)] == cell:
        end += 1
    return end


@pixel
def _untaped(
    row: Record, i: int, ground: grounds.Ground, tape: tapes.Tape, tile: grounds.Tile
) -> tuple[tapes.Spot, Colour, float]:
    at = u64(i)
    spot = tapes.make_spot(ground, tape, tile, row.depth[at], row.x[at], row.z[at])
    return spot, grounds.bare_colour(tile, row.grain[at], row.shade[at]), row.tape_left[at]


@pixel
def _paint(
    row: Record, count: int, cells: Array, first_cell: int, ground: grounds.Ground, tape: tapes.Tape, sky: Colour
) -> tuple[int, int]:
    """Paint tile by tile, so that a loop serves one kind of tile. Returns the stretch that sees past the tiles.

    A run's last vector spills over, and the next run paints over that.
    """
    start, first_beyond, end_beyond = 0, count, 0
    while start < count:
        end, at = _end_of_run(row, start, count), u64(start)
        tile = grounds.make_tile(ground, cells[u64(first_cell + row.cell[at])], row.x[at], row.z[at])
        span = _whole_vectors(end - start)
        if tile.kind < STRAIGHT:
            if tile.kind == BEYOND:
                first_beyond, end_beyond = min(first_beyond, start), end
            for i in range(span):
                _, colour, _ = _untaped(row, start + i, ground, tape, tile)
                _set_colour(row, start + i, pick(row.depth[u64(start + i)] < FAR, colour, sky))
        elif tile.kind == STRAIGHT:
            for i in range(span):
                spot, colour, left = _untaped(row, start + i, ground, tape, tile)
                _set_colour(row, start + i, tapes.tape_straight(tape, spot, colour, left))
        elif tile.kind == CURVE:
            for i in range(span):
                spot, colour, left = _untaped(row, start + i, ground, tape, tile)
                _set_colour(row, start + i, tapes.tape_curve(tape, spot, colour, left))
        else:
            for i in range(span):
                spot, colour, left = _untaped(row, start + i, ground, tape, tile)
                _set_colour(row, start + i, tapes.tape_intersection(tape, tile, spot, colour, left))
        start = end
    return first_beyond, end_beyond


@pixel
def _fill_sky(row: Record, count: int, sky: Colour) -> None:
    for i in range(count):
        _set_colour(row, i, sky)
        row.depth[i] = FAR


@pixel
def _furnish(row: Record, start: int, end: int, camera: Camera, room: rooms.Room) -> None:
    left = start & -LANES
    for step in range(_whole_vectors(end - left)):
        i = u64(left + step)
        colour, row.depth[i] = rooms.room_colour(room, camera, _ray(row, i), _colour(row, i), row.depth[i])
        _set_colour(row, i, colour)


@pixel
def _cover(row: Record, i: int, hit: tuple[Colour, float]) -> None:
    colour, depth = hit
    _set_colour(row, i, pick(depth < row.depth[u64(i)], colour, _colour(row, i)))
    row.depth[u64(i)] = min(depth, row.depth[u64(i)])


@pixel
def _draw_solids(row: Record, number: int, solids: Array, count: int) -> None:
    for index in range(count):
        solid = solids[index]
        if solid.top <= number < solid.bottom:
            shape, left = unpack(solid), solid.left & -LANES
            span = _whole_vectors(solid.right - left)
            if is_box(solid):
                for i in range(span):
                    _cover(row, left + i, meet_box(shape, _ray(row, left + i)))
            else:
                for i in range(span):
                    _cover(row, left + i, meet_round(shape, _ray(row, left + i)))


@pixel
def _illuminate(row: Record, count: int, camera: Camera, light: lights.Light) -> None:
    for i in range(count):
        row.shade[i], row.led[i] = ONE, ZERO
    if light.shadow_depth > 0:
        for i in range(count):
            row.shade[i] = lights.shadow(light, camera, _ray(row, i), row.depth[i])
    if light.led[1] > 0:
        for i in range(count):
            row.led[i] = lights.led_light(light, camera, _ray(row, i), row.depth[i])
    if light.glare > 0:
        for i in range(count):
            _set_colour(row, i, lights.with_glare(light, camera, _ray(row, i), row.depth[i], _colour(row, i)))
    for i in range(count):
        _set_colour(row, i, lights.lit(light, _ray(row, i), row.depth[i], _colour(row, i), row.shade[i], row.led[i]))


@pixel
def _smeared(row: Record, i: int) -> Colour:
    return row.smeared_red[u64(i)], row.smeared_green[u64(i)], row.smeared_blue[u64(i)]


@pixel
def _set_smeared(row: Record, i: int, colour: Colour) -> None:
    row.smeared_red[u64(i)], row.smeared_green[u64(i)], row.smeared_blue[u64(i)] = colour


@pixel
def _repeat_middle(row: Record, count: int, is_first: bool) -> None:
    """The frame's first and last row are their own neighbours."""
    if is_first:
        for i in range(count):
            row.middle_red[i], row.middle_green[i], row.middle_blue[i] = _colour(row, i)
    else:
        for i in range(count):
            _set_colour(row, i, (row.middle_red[i], row.middle_green[i], row.middle_blue[i]))


@pixel
def _blur(row: Record, count: int, width: int, sensor: sensors.Sensor) -> None:
    """Down the columns and then along the row. The colours become those of the row before."""
    for i in range(count):
        above = row.above_red[i], row.above_green[i], row.above_blue[i]
        middle = row.middle_red[i], row.middle_green[i], row.middle_blue[i]
        _set_smeared(row, MAX_SMEAR + i, sensors.three_taps(above, middle, _colour(row, i), sensor.vertical_blur))
        row.above_red[i], row.above_green[i], row.above_blue[i] = middle
        row.middle_red[i], row.middle_green[i], row.middle_blue[i] = _colour(row, i)
    before, after = MAX_SMEAR - sensor.tap_distance, MAX_SMEAR + sensor.tap_distance
    first, last = _smeared(row, MAX_SMEAR), _smeared(row, MAX_SMEAR + width - 1)
    for i in range(sensor.tap_distance):
        _set_smeared(row, before + i, first)
        _set_smeared(row, MAX_SMEAR + width + i, last)
    for i in range(count):
        taps = _smeared(row, before + i), _smeared(row, MAX_SMEAR + i), _smeared(row, after + i)
        _set_colour(row, i, sensors.three_taps(taps[0], taps[1], taps[2], sensor.horizontal_blur))


@pixel
def _pack(colour: Colour) -> int:
    return i32(sensors.to_byte(colour[0]) | sensors.to_byte(colour[1]) << 8 | sensors.to_byte(colour[2]) << 16)


@pixel
def _read_out(
    row: Record, count: int, number: int, camera: Camera, sensor: sensors.Sensor, linear: bool, out: Array, start: int,
    width: int,
) -> None:  # fmt: skip
    if linear:
        for i in range(count):
            row.cell[i] = _pack(sensors.expose(sensor, _colour(row, i)))
    else:
        for i in range(count):
            row.cell[i] = _pack(sensors.develop(sensor, camera, i32(number), i32(i), _colour(row, i)))
    for i in range(width):
        put_pixel(out, start + 3 * i, row.cell[i])


@pixel
def _render(
    p: Record, robot: Record, key: int, frame: int, town: Record, cells: Array, things: Array, flat: bool, row: Record,
    solids: Array, height: int, width: int, top: int, out: Array,
) -> None:  # fmt: skip
    stages = make_stages(p, robot, key, frame, town, flat, height, width)
    camera, ground, tape, room, light, sensor = stages
    even, linear = lights.is_even(p), sensors.is_linear(p)
    in_view = solids_in_view(stages, p, town, things, flat, height, width, solids)
    last_solid_row = 0
    for index in range(in_view):
        last_solid_row = max(last_solid_row, solids[index].bottom)

    count, blurred = _whole_vectors(width), 1 if sensor.horizontal_blur > ZERO else 0
    first = max(top - blurred, 0)
    for i in range(count):
        row.column_x[i], row.column_y[i], row.column_z[i] = column_part(camera, i32(i))
    # With blur, a row is read out once the one below it is drawn.
    for number in range(first, height + blurred):
        if number < height:
            _cast(row, count, number, camera)
            if row_meets_ground(camera, number, width):
                _meet_ground(row, count, camera, ground)
                start, end = _paint(row, count, cells, town.first_cell, ground, tape, room.sky)
                sees_room = room.wall_height > 0
            else:
                _fill_sky(row, count, room.sky)
                start, end, sees_room = 0, count, room.wall_height > 0 or room.clutter > 0
            if sees_room:
                _furnish(row, start, end, camera, room)
            if number < last_solid_row:
                _draw_solids(row, number, solids, in_view)
            if sensors.is_obstructed(p):
                for i in range(count):
                    _set_colour(row, i, sensors.obstructed(sensor, camera, i32(number), i32(i), _colour(row, i)))
            if not even:
                _illuminate(row, count, camera, light)
        if blurred:
            if number in (first, height):
                _repeat_middle(row, count, number == first)
            _blur(row, count, width, sensor)
        done = number - blurred
        if done >= top:
            _read_out(row, count, done, camera, sensor, linear, out, (done - top) * width * 3, width)


@kernel
def render_batch(
    envs: Array, drawn: Array, robots: Array, keys: Array, frames: Array, towns: Array, cells: Array, things: Array,
    flat: bool, rows: Array, solids: Array, top: int, width: int, out: Array,
) -> None:  # fmt: skip
    """`out[k]` becomes the frame of environment `envs[k]`, flattened and without its first `top` rows."""
    height = out.shape[1] // (3 * width) + top
    for index, env in enumerate(envs):
        robot, pixels = robots[env], out[index]
        town = towns[robot.town]
        p, key, frame = drawn[env], keys[env], frames[env]
        _render(p, robot, key, frame, town, cells, things, flat, rows[0], solids, height, width, top, pixels)
