"""The GPU's way through a frame: a thread goes down each column, so that neighbours touch neighbouring memory."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from anylane.common.compiled import ONE, ZERO, Array, i32, pixel
from anylane.worlds.duckie.atlas import BEYOND, CURVE, STRAIGHT
from anylane.worlds.duckie.render import ground as grounds
from anylane.worlds.duckie.render import light as lights
from anylane.worlds.duckie.render import sensor as sensors
from anylane.worlds.duckie.render import tape as tapes
from anylane.worlds.duckie.render.camera import ray
from anylane.worlds.duckie.render.room import room_colour
from anylane.worlds.duckie.render.solids import SOLID, is_box, meet_box, meet_round, unpack
from anylane.worlds.duckie.render.stages import Stages, make_stages, solids_in_view
from anylane.worlds.shading import FAR, Colour, Vector, pick

if TYPE_CHECKING:
    from anylane.common.gpu import Gpu


class Scene(NamedTuple):
    drawn: Array
    robots: Array
    keys: Array
    frames: Array
    towns: Array
    cells: Array
    things: Array
    flat: bool
    height: int
    width: int
    top: int


def render_on_gpu(
    gpu: "Gpu", envs: Array, arrays: tuple[Array, ...], flat: bool, most_solids: int, size: tuple[int, int], top: int
) -> Any:
    """As `render_batch`, into a new tensor."""
    (height, width), scene = size, gpu.upload(Scene(*arrays, flat, *size, top))  # type: ignore[call-arg,arg-type]
    out = gpu.frames(len(envs), (height - top) * width * 3)
    for count, chosen, pixels in gpu.parts(envs, out, 12 * height * width + most_solids * SOLID.itemsize):
        solids, in_view = gpu.zeros((count, most_solids), SOLID), gpu.zeros((count,), np.int64)
        planes = gpu.zeros((count, height - top, 3, width), np.float32)
        gpu.draw(_gather, count, chosen, scene, solids, in_view)
        gpu.draw(_shade, count * width, chosen, scene, solids, in_view, planes)
        gpu.draw(_read_out, count * width, chosen, scene, planes, pixels)
    return out


@pixel
def _set_up(scene: Scene, env: int) -> Stages:
    p, robot, key, frame = scene.drawn[env], scene.robots[env], scene.keys[env], scene.frames[env]
    return make_stages(p, robot, key, frame, scene.towns[robot.town], scene.flat, scene.height, scene.width)


@pixel
def _gather(index: int, envs: Array, scene: Scene, solids: Array, in_view: Array) -> None:
    env = envs[index]
    p, town, stages = scene.drawn[env], scene.towns[scene.robots[env].town], _set_up(scene, env)
    in_view[index] = solids_in_view(stages, p, town, scene.things, scene.flat, scene.height, scene.width, solids[index])


@pixel
def _ground_and_room(stages: Stages, cells: Array, first_cell: int, direction: Vector) -> tuple[Colour, float]:
    camera, ground, tape, room, _, _ = stages
    (depth, x, z), colour, kind = grounds.meet_ground(ground, camera, direction), room.sky, BEYOND
    if depth < FAR:
        tile = grounds.make_tile(ground, cells[first_cell + grounds.cell_index(ground, depth, x, z)], x, z)
        grain, kind = grounds.speck(ground, depth, x, z), tile.kind
        stain, left = grounds.weathering(ground, depth, x, z, grain) if grounds.is_weathered(ground) else (ZERO, ONE)
        colour, spot = grounds.bare_colour(tile, grain, stain), tapes.make_spot(ground, tape, tile, depth, x, z)
        if kind == STRAIGHT:
            colour = tapes.tape_straight(tape, spot, colour, left)
        elif kind == CURVE:
            colour = tapes.tape_curve(tape, spot, colour, left)
        elif kind > CURVE:
            colour = tapes.tape_intersection(tape, tile, spot, colour, left)
    if kind == BEYOND and (room.wall_height > 0 or room.clutter > 0):
        return room_colour(room, camera, direction, colour, depth)
    return colour, depth


@pixel
def _illuminated(stages: Stages, direction: Vector, depth: float, colour: Colour) -> Colour:
    camera, light = stages.camera, stages.light
    unshadowed = lights.shadow(light, camera, direction, depth) if light.shadow_depth > 0 else ONE
    led = lights.led_light(light, camera, direction, depth) if light.led[1] > 0 else ZERO
    if light.glare > 0:
        colour = lights.with_glare(light, camera, direction, depth, colour)
    return lights.lit(light, direction, depth, colour, unshadowed, led)


@pixel
def _crossing(solids: Array, count: int, column: int) -> tuple[int, int, int, int]:
    """The ranges of indices and of rows in which solids cross a column."""
    first, stop, top, bottom = count, 0, 2**30, 0
    for index in range(count):
        solid = solids[index]
        if solid.left <= column < solid.right:
            first, stop, top, bottom = min(first, index), index + 1, min(top, solid.top), max(bottom, solid.bottom)
    return first, stop, top, bottom


@pixel
def _shade(thread: int, envs: Array, scene: Scene, solids: Array, in_view: Array, planes: Array) -> None:
    """Everything up to the vertical blur, which trails by a row."""
    index, column = thread // scene.width, i32(thread % scene.width)
    env = envs[index]
    p, town, stages = scene.drawn[env], scene.towns[scene.robots[env].town], _set_up(scene, env)
    camera, sensor, first_cell, own = stages.camera, stages.sensor, town.first_cell, solids[index]
    first, stop, solids_top, solids_bottom = _crossing(own, in_view[index], column)
    is_even, is_obstructed = lights.is_even(p), sensors.is_obstructed(p)
    above = middle = colour = (ZERO, ZERO, ZERO)
    for row in range(max(scene.top - 1, 0), scene.height + 1):
        if row < scene.height:
            direction = ray(camera, i32(row), column)
            colour, depth = _ground_and_room(stages, scene.cells, first_cell, direction)
            for number in range(first, stop if solids_top <= row < solids_bottom else 0):
                solid = own[number]
                if solid.left <= column < solid.right and solid.top <= row < solid.bottom:
                    shape = unpack(solid)
                    hit, hit_depth = meet_box(shape, direction) if is_box(solid) else meet_round(shape, direction)
                    colour, depth = pick(hit_depth < depth, hit, colour), min(hit_depth, depth)
            if is_obstructed:
                colour = sensors.obstructed(sensor, camera, i32(row), column, colour)
            if not is_even:
                colour = _illuminated(stages, direction, depth, colour)
        if row > scene.top:
            blurred = sensors.three_taps(above, middle, colour, sensor.vertical_blur)
            for channel in range(3):
                planes[index, row - 1 - scene.top, channel, column] = blurred[channel]
        above, middle = pick(row == 0, colour, middle), colour


@pixel
def _tap(planes: Array, index: int, row: int, column: int) -> Colour:
    return planes[index, row, 0, column], planes[index, row, 1, column], planes[index, row, 2, column]


@pixel
def _read_out(thread: int, envs: Array, scene: Scene, planes: Array, out: Array) -> None:
    index, column = thread // scene.width, thread % scene.width
    camera, _, _, _, _, sensor = _set_up(scene, envs[index])
    is_linear = sensors.is_linear(scene.drawn[envs[index]])
    left, right = max(column - sensor.tap_distance, 0), min(column + sensor.tap_distance, scene.width - 1)
    for row in range(scene.height - scene.top):
        before, after = _tap(planes, index, row, left), _tap(planes, index, row, right)
        colour = sensors.three_taps(before, _tap(planes, index, row, column), after, sensor.horizontal_blur)
        if is_linear:
            colour = sensors.expose(sensor, colour)
        else:
            colour = sensors.develop(sensor, camera, i32(row + scene.top), i32(column), colour)
        for channel in range(3):
            out[index, 3 * (row * scene.width + column) + channel] = sensors.to_byte(colour[channel])
