"""The CPU's way through a frame: short loops over one row, which stay in the first-level cache and vectorize."""

import numpy as np

from anylane.common.compiled import ONE, TWO, ZERO, Array, Record, i32, kernel, pixel, pixel_loop, u32, u64
from anylane.randomization.streams import random_bits, stream
from anylane.worlds.duckie.render import ground as grounds
from anylane.worlds.duckie.render import light as lights
from anylane.worlds.duckie.render import room as rooms
from anylane.worlds.duckie.render import sensor as sensors
from anylane.worlds.duckie.render.camera import Camera, make_camera, ray
from anylane.worlds.duckie.render.sensor import MAX_SMEAR
from anylane.worlds.duckie.render.shading import FAR, Colour, Vector, add_scaled, pick, scale
from anylane.worlds.duckie.render.solids import gather_solids, is_box, meet_box, meet_round, unpack

MAX_SIDE = 1920
LANES = 8  # loops run over whole vectors, since a scalar tail would cost more than the rest

# One record holds every plane, so the compiler knows that they do not overlap.
_PLANES = ("red", "green", "blue", "depth", "ray_x", "ray_y", "ray_z", "x", "z", "white", "yellow", "stop", "shade")
_LENGTH = MAX_SIDE + 2 * MAX_SMEAR + LANES
ROW = np.dtype([(name, np.float32, _LENGTH) for name in _PLANES] + [("cell", np.int32, _LENGTH)])
ROWS_NEEDED = 4  # three for the vertical blur, and one for its result

_TEXTURE, _NOISE = stream("texture"), stream("noise")


@pixel
def _colour(row: Record, i: int) -> Colour:
    return row.red[u64(i)], row.green[u64(i)], row.blue[u64(i)]


@pixel
def _set_colour(row: Record, i: int, colour: Colour) -> None:
    row.red[u64(i)], row.green[u64(i)], row.blue[u64(i)] = colour


@pixel
def _ray(row: Record, i: int) -> Vector:
    return row.ray_x[u64(i)], row.ray_y[u64(i)], row.ray_z[u64(i)]


@pixel_loop
def _cast(row: Record, count: int, number: int, camera: Camera, ground: grounds.Ground, room: rooms.Room) -> int:
    """Returns bit 0 if any pixel meets the ground, bit 1 if any meets the sky, and bit 2 if any may meet a wall."""
    found = i32(0)
    for i in range(count):
        direction = ray(camera, i32(number), i32(i))
        depth = grounds.ground_depth(camera, direction)
        x, z = grounds.ground_point(ground, direction, depth)
        row.ray_x[i], row.ray_y[i], row.ray_z[i] = direction
        row.depth[i], row.x[i], row.z[i], row.cell[i] = depth, x, z, grounds.cell_index(ground, x, z)
        found = i32(found | (1 if depth < FAR else 2) | (4 if rooms.wall_is_nearer(room, direction, depth) else 0))
    return found


@pixel_loop
def _paint(
    row: Record, count: int, cells: Array, first_cell: int, ground: grounds.Ground, tape: grounds.Tape,
    paint: grounds.Paint,
) -> None:  # fmt: skip
    for i in range(count):
        row.cell[i] = cells[u64(first_cell + row.cell[i])]
    for i in range(count):
        cover = grounds.tape_cover(ground, tape, row.cell[i], row.x[i], row.z[i], row.depth[i])
        row.white[i], row.yellow[i], row.stop[i] = cover
    for i in range(count):
        row.red[i] = grounds.grain(ground, paint, row.x[i], row.z[i], row.depth[i])
        row.shade[i] = grounds.tile_shade(ground, paint, row.x[i], row.z[i])
    if paint.stains != 0 or paint.seams != 0 or paint.wear != 0:
        for i in range(count):
            shade, left = grounds.weathering(ground, paint, row.x[i], row.z[i], row.depth[i], row.red[i])
            row.shade[i] += shade
            row.white[i], row.yellow[i], row.stop[i] = scale((row.white[i], row.yellow[i], row.stop[i]), left)
    for i in range(count):
        cover = row.white[i], row.yellow[i], row.stop[i]
        _set_colour(row, i, grounds.ground_colour(paint, row.cell[i], cover, row.red[i], row.shade[i]))


@pixel_loop
def _surround(row: Record, count: int, found: int, camera: Camera, room: rooms.Room) -> None:
    if found & 2:
        for i in range(count):
            _set_colour(row, i, pick(row.depth[i] < FAR, _colour(row, i), room.sky))
    if (found & 4 and room.wall_height > 0) or (found & 2 and room.clutter > 0):
        for i in range(count):
            colour, row.depth[i] = rooms.room_colour(room, camera, _ray(row, i), _colour(row, i), row.depth[i])
            _set_colour(row, i, colour)


@pixel
def _cover(row: Record, i: int, hit: tuple[Colour, float]) -> None:
    colour, depth = hit
    _set_colour(row, i, pick(depth < row.depth[u64(i)], colour, _colour(row, i)))
    row.depth[u64(i)] = min(depth, row.depth[u64(i)])


@pixel_loop
def _draw_solids(row: Record, number: int, solids: Array, count: int) -> None:
    for index in range(count):
        solid = solids[index]
        if solid.top <= number < solid.bottom:
            shape, left = unpack(solid), solid.left & -LANES
            span = (solid.right - left + LANES - 1) & -LANES
            if is_box(solid):
                for i in range(span):
                    _cover(row, left + i, meet_box(shape, _ray(row, left + i)))
            else:
                for i in range(span):
                    _cover(row, left + i, meet_round(shape, _ray(row, left + i)))


@pixel_loop
def _illuminate(row: Record, count: int, camera: Camera, light: lights.Light) -> None:
    if light.shadow_depth > 0:
        for i in range(count):
            row.shade[i] = lights.shadow(light, camera, _ray(row, i), row.depth[i])
    else:
        for i in range(count):
            row.shade[i] = ONE
    for i in range(count):
        _set_colour(row, i, lights.lit(light, camera, _ray(row, i), row.depth[i], _colour(row, i), row.shade[i]))


@pixel
def _three_taps(before: Colour, middle: Colour, after: Colour, weight: float) -> Colour:
    return add_scaled(add_scaled(scale(middle, ONE - TWO * weight), before, weight), after, weight)


@pixel_loop
def _blur(above: Record, row: Record, below: Record, out: Record, count: int, width: int, sensor: sensors.Sensor) -> None:
    """Blur down the columns into spare planes of `out`, then along them into its colours."""
    for i in range(count):
        colour = _three_taps(_colour(above, i), _colour(row, i), _colour(below, i), sensor.vertical_blur)
        out.ray_x[MAX_SMEAR + i], out.ray_y[MAX_SMEAR + i], out.ray_z[MAX_SMEAR + i] = colour
    before, after = MAX_SMEAR - sensor.tap_distance, MAX_SMEAR + sensor.tap_distance
    first, last = _ray(out, MAX_SMEAR), _ray(out, MAX_SMEAR + width - 1)
    for i in range(sensor.tap_distance):
        out.ray_x[before + i], out.ray_y[before + i], out.ray_z[before + i] = first
        out.ray_x[MAX_SMEAR + width + i], out.ray_y[MAX_SMEAR + width + i], out.ray_z[MAX_SMEAR + width + i] = last
    for i in range(count):
        taps = _ray(out, before + i), _ray(out, MAX_SMEAR + i), _ray(out, after + i)
        _set_colour(out, i, _three_taps(taps[0], taps[1], taps[2], sensor.horizontal_blur))


@pixel
def _pack(colour: Colour) -> int:
    return i32(sensors.to_byte(colour[0]) | sensors.to_byte(colour[1]) << 8 | sensors.to_byte(colour[2]) << 16)


@pixel_loop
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
        packed, at = row.cell[i], u64(start + 3 * i)
        out[at], out[at + u64(1)], out[at + u64(2)] = packed, packed >> 8, packed >> 16


@pixel_loop
def _render(
    p: Record, robot: Record, key: int, frame: int, town: Record, cells: Array, things: Array, flat: bool, rows: Array,
    solids: Array, height: int, width: int, top: int, out: Array,
) -> None:  # fmt: skip
    seed = u32(random_bits(key, _TEXTURE, 0))
    camera, light = make_camera(p, robot, height, width), lights.make_light(p, seed)
    ground, room = grounds.make_ground(p, town, camera, seed, flat), rooms.make_room(p, town, camera, seed)
    tape, paint = grounds.make_tape(p, ground.per_metre), grounds.make_paint(p, ground.per_metre)
    even, linear = lights.is_even(p), sensors.is_linear(p)
    even_light = pick(even, light.colour, (ONE, ONE, ONE))
    sensor = sensors.make_sensor(p, robot, camera, even_light, u32(random_bits(key, _NOISE, frame)), height, width)
    in_view = gather_solids(solids, things, town, camera, light.towards, p.object_tint, seed, flat, height, width)
    last_solid_row = 0
    for index in range(in_view):
        last_solid_row = max(last_solid_row, solids[index].bottom)

    count, blurred = (width + LANES - 1) & -LANES, sensor.horizontal_blur > ZERO
    # A row is read out once the one below it is drawn, which the blur needs.
    for number in range(max(top - 1, 0), height + 1):
        if number < height:
            row = rows[number % 3]
            found = _cast(row, count, number, camera, ground, room)
            if found & 1:
                _paint(row, count, cells, town.first_cell, ground, tape, paint)
            _surround(row, count, found, camera, room)
            if number < last_solid_row:
                _draw_solids(row, number, solids, in_view)
            if p.bumper_height > 0:
                for i in range(count):
                    _set_colour(row, i, sensors.behind_bumper(sensor, camera, i32(number), i32(i), _colour(row, i)))
            if not even:
                _illuminate(row, count, camera, light)
        done = number - 1
        if done >= top:
            if blurred:
                above, below = rows[max(done - 1, 0) % 3], rows[min(number, height - 1) % 3]
                _blur(above, rows[done % 3], below, rows[3], count, width, sensor)
            row = rows[3 if blurred else done % 3]
            _read_out(row, count, done, camera, sensor, linear, out, (done - top) * width * 3, width)


@kernel
def render_batch(
    envs: Array, drawn: Array, robots: Array, keys: Array, frames: Array, towns: Array, cells: Array, things: Array,
    flat: bool, rows: Array, solids: Array, top: int, out: Array,
) -> None:  # fmt: skip
    """`out[k]` becomes the frame of environment `envs[k]`, without its first `top` rows."""
    height, width = out.shape[1] + top, out.shape[2]
    for index, env in enumerate(envs):
        robot, pixels = robots[env], out[index].reshape(-1)
        town = towns[robot.town]
        _render(drawn[env], robot, keys[env], frames[env], town, cells, things, flat, rows, solids, height, width, top, pixels)
