"""The constants of every stage, for one frame."""

from typing import NamedTuple

from anylane.common.compiled import ONE, Array, Record, pixel, u32
from anylane.randomization.streams import random_bits, stream
from anylane.worlds.duckie.render.camera import Camera, make_camera
from anylane.worlds.duckie.render.ground import Ground, make_ground
from anylane.worlds.duckie.render.light import Light, is_even, make_light
from anylane.worlds.duckie.render.room import Room, make_room
from anylane.worlds.duckie.render.sensor import Sensor, make_sensor
from anylane.worlds.duckie.render.solids import gather_solids
from anylane.worlds.duckie.render.tape import Tape, make_tape
from anylane.worlds.shading import pick

_TEXTURE, _NOISE = stream("texture"), stream("noise")


class Stages(NamedTuple):
    camera: Camera
    ground: Ground
    tape: Tape
    room: Room
    light: Light
    sensor: Sensor


@pixel
def make_stages(
    p: Record, robot: Record, key: int, frame: int, town: Record, flat: bool, height: int, width: int
) -> Stages:
    seed, noise_seed = u32(random_bits(key, _TEXTURE, 0)), u32(random_bits(key, _NOISE, frame))
    camera, light = make_camera(p, robot, height, width), make_light(p, seed)
    ground, room = make_ground(p, town, camera, seed, flat), make_room(p, town, camera, seed)
    even_light = pick(is_even(p), light.colour, (ONE, ONE, ONE))
    sensor = make_sensor(p, robot, camera, even_light, seed, noise_seed, height, width)
    return Stages(camera, ground, make_tape(p, ground.per_metre), room, light, sensor)


@pixel
def solids_in_view(
    stages: Stages, p: Record, town: Record, things: Array, flat: bool, height: int, width: int, solids: Array
) -> int:
    camera, to_light, seed = stages.camera, stages.light.towards, stages.ground.seed
    return gather_solids(solids, things, town, camera, to_light, p.object_tint, seed, flat, height, width)
