"""Compiles the per-environment and per-pixel functions to PTX, without a GPU, and prints the size of each kernel."""

import json
from types import SimpleNamespace
from unittest import mock

import numpy as np
from numba import cuda, typeof

from anylane.common.compiled import ONE, u32
from anylane.randomization.sampler import draw
from anylane.worlds.duckie import motion
from anylane.worlds.duckie.render import camera, ground, light, room, sensor, solids, tape
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.lane import motion as lane
from anylane.worlds.lane.world import LaneWorld
from anylane.worlds.racing import race, track
from anylane.worlds.racing.render import bodywork, canvas, strip
from anylane.worlds.racing.render import ground as field
from anylane.worlds.racing.world import RacingWorld


def step(rules, numbers, values, keys, drawn, robots, logs, labels, seen, towns, cells, lanes, things):
    env = cuda.grid(1)
    robot, p, log = robots[env], drawn[env], logs[env]
    values[env, 0] = draw(rules[0], numbers, keys[env], 0)
    motion.place(robot, p, log, lanes, 0, motion.pose_beside(lanes, 0, 0.5, 0.0, 0.0))
    motion.move(robot, p, log, keys[env], 1, 1.0, 0.5)
    motion.referee(robot, labels[env], towns, cells, lanes, things)
    motion.take_frame(robot, p, log, lanes, labels[env], seen[env])


def lane_step(keys, drawn, robots, logs, tracks, labels, seen, ranges, numbers):
    env = cuda.grid(1)
    robot, p, track = robots[env], drawn[env], tracks[env]
    lane.begin(robot, p, logs[env], track, ranges, numbers, keys[env])
    lane.move(robot, track, ranges, numbers, keys[env])
    lane.sense(robot, p, track, keys[env], 1, labels[env], seen[env])


def race_step(keys, drawn, cars, tracks, labels, actions):
    env = cuda.grid(1)
    cars[env].tiles = track.generate(tracks[env], keys[env])
    race.start(cars[env], drawn[env], tracks[env], 0.0, labels[env])
    race.step(cars[env], drawn[env], tracks[env], 1, actions[env], labels[env])


def race_frame(drawn, cars, tracks, planes, rows, out):
    env = cuda.grid(1)
    view = canvas.make_view(cars[env], 96, 96)
    field.outline(view, tracks[env], cars[env].tiles, planes)
    field.fill(view, drawn[env], u32(1), planes, rows[env], out)
    bodywork.draw_car(view, cars[env], planes, out)
    strip.draw_strip(view, cars[env], out)


def pixel(drawn, robots, towns, cells, things, in_view, out):
    row, column = cuda.grid(2)
    p, robot, town, seed = drawn[0], robots[0], towns[0], u32(1)
    eye, lamp = camera.make_camera(p, robot, 120, 160), light.make_light(p, seed)
    floor = ground.make_ground(p, town, eye, seed, False)
    marks, ray = tape.make_tape(p, floor.per_metre), camera.ray(eye, row, column)
    depth, x, z = ground.meet_ground(floor, eye, ray)
    tile = ground.make_tile(floor, cells[ground.cell_index(floor, depth, x, z)], x, z)
    grain, spot = ground.speck(floor, depth, x, z), tape.make_spot(floor, marks, tile, depth, x, z)
    stain, left = ground.weathering(floor, depth, x, z, grain)
    colour = tape.tape_straight(marks, spot, ground.bare_colour(tile, grain, stain), left)
    colour = tape.tape_intersection(marks, tile, spot, tape.tape_curve(marks, spot, colour, left), left)
    colour, depth = room.room_colour(room.make_room(p, town, eye, seed), eye, ray, colour, depth)
    for index in range(solids.gather_solids(in_view, things, town, eye, lamp.towards, ONE, seed, False, 120, 160)):
        shape = solids.unpack(in_view[index])
        colour, depth = solids.meet_box(shape, ray) if solids.is_box(in_view[index]) else solids.meet_round(shape, ray)
    shares = light.shadow(lamp, eye, ray, depth), light.led_light(lamp, eye, ray, depth)
    colour = light.lit(lamp, ray, depth, light.with_glare(lamp, eye, ray, depth, colour), shares[0], shares[1])
    chip = sensor.make_sensor(p, robot, eye, colour, seed, seed, 120, 160)
    colour = sensor.develop(chip, eye, row, column, sensor.obstructed(chip, eye, row, column, colour))
    for channel in range(3):
        out[row, column, channel] = sensor.to_byte(colour[channel])


world = DuckieWorld()
sampler, (towns, cells, _, things) = world.sampler, world.atlas.arrays
state = (world.keys, sampler.records, world.robots, world.arrays()["logs"], world.labels, world.seen)
scratch = (np.zeros(1, solids.SOLID), np.zeros((1, 1, 3), np.uint8))
racing = RacingWorld()
circuit = (racing.sampler.records, racing.cars, racing.tracks)
examples = {
    race_step: (racing.keys, *circuit, racing.labels, np.zeros((1, 3))),
    race_frame: (*circuit, np.zeros((4, 97, 96), np.float32), np.zeros(1, field.ROW), np.zeros(1, np.uint8)),
    step: (sampler._rules, sampler._numbers, sampler.values, *state, *world.atlas.arrays),
    lane_step: LaneWorld()._state(),
    pixel: (sampler.records, world.robots, towns, cells, things, *scratch),
}
with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=SimpleNamespace(compute_capability=(9, 0))):
    ptx = {f.__name__: cuda.compile_ptx(f, tuple(map(typeof, values)), cc=(9, 0))[0] for f, values in examples.items()}
print(json.dumps({name: text.count("\n") for name, text in ptx.items()}))
