"""Starting and stepping an episode: what a car earns, and when it is over."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device, kernel
from anylane.worlds.racing import car as cars
from anylane.worlds.racing import columns, contact
from anylane.worlds.racing import track as tracks
from anylane.worlds.racing.car import DT, WHEEL_RADIUS
from anylane.worlds.racing.track import FIELD, STRIDE

ENDINGS = ("running", "lap", "off_field", "lost")  # the last only where a training gives up on a car
RUNNING, LAP, OFF_FIELD, LOST = range(len(ENDINGS))
LAP_POINTS, STEP_COST, _OFF_FIELD_COST = 1000.0, 0.1, 100.0
_DELAYS = 16  # steps of actions that are kept

CAR = np.dtype(
    [
        *cars.BODY,
        *contact.WINDOW,
        # `place` is on the track, in points. `tally` is the score on show, and `reward` that of the last step.
        *((name, np.float64) for name in ("place", "progress_speed", "time", "tally", "reward")),
        *((name, np.int64) for name in ("tiles", "touched", "paid", "ending")),
        ("actions", np.float32, (_DELAYS, 3)),
    ]
)


@device
def label(car: Record, track: Array, labels: Array) -> None:
    place = car.place
    car.place = tracks.place_on(track, car.tiles, contact.nearest_point(car, track), car.x, car.y)
    moved = (car.place - place + car.tiles / 2) % car.tiles - car.tiles / 2
    # A jump is another stretch of the track becoming the nearest.
    car.progress_speed = moved * STRIDE / DT if abs(moved) < 2 else 0.0
    tracks.write_view(car, track, labels)
    labels[columns.SPEED], labels[columns.SLIP] = cars.own_velocity(car, math.cos(car.heading), math.sin(car.heading))
    labels[columns.TURN_RATE], labels[columns.WHEEL_ANGLE] = car.turn_rate, -car.wheel_angle
    labels[columns.FRONT_SPIN] = WHEEL_RADIUS * (car.spins[0] + car.spins[1]) / 2
    labels[columns.REAR_SPIN] = WHEEL_RADIUS * (car.spins[2] + car.spins[3]) / 2


@device
def start(car: Record, p: Record, track: Array, place: float, labels: Array) -> None:
    """On a track that is laid. CarRacing-v3 begins with a step that costs nothing, so its clock is at one."""
    tracks.paint(track, car.tiles)
    cars.stand(car, tracks.pose_beside(track, car.tiles, place, p.start_offset, p.start_angle), p.start_speed)
    car.time, car.place, car.touched, car.paid, car.ending = DT, place, 0, 0, RUNNING
    car.window, car.clearance = 0, 0.0
    for age in range(_DELAYS):
        car.actions[age, 0] = car.actions[age, 1] = car.actions[age, 2] = 0
    contact.touch(car, track)
    label(car, track, labels)
    car.tally, car.reward, car.progress_speed = LAP_POINTS * car.touched / car.tiles, 0.0, 0.0


@device
def step(car: Record, p: Record, track: Array, number: int, action: Array, labels: Array) -> None:
    for part in range(3):
        car.actions[number % _DELAYS, part] = action[part]
    late = (number - int(p.action_delay / DT + 0.5)) % _DELAYS
    cars.accelerate(car, p, car.actions[late, 1], car.actions[late, 2])
    contact.touch(car, track)  # Box2D finds contacts before it moves, so grip and reward lag by a step
    cars.roll(car, p, car.actions[late, 0])
    label(car, track, labels)
    car.time += DT
    car.tally = LAP_POINTS * car.touched / car.tiles - STEP_COST * (number - 1)
    car.reward, car.paid = LAP_POINTS * (car.touched - car.paid) / car.tiles - STEP_COST, car.touched
    if max(abs(car.x), abs(car.y)) > FIELD:
        car.reward, car.ending = -_OFF_FIELD_COST, OFF_FIELD
    elif car.touched == car.tiles:
        car.ending = LAP


@kernel
def generate_batch(envs: Array, keys: Array, batch: Array, laid: Array) -> None:
    for env in envs:
        batch[env].tiles = tracks.generate(laid[env], keys[env])


@kernel
def start_batch(envs: Array, shares: Array, drawn: Array, batch: Array, laid: Array, labels: Array) -> None:
    """`shares` of a lap say where, for each of `envs`."""
    for index, env in enumerate(envs):
        start(batch[env], drawn[env], laid[env], shares[index] * batch[env].tiles, labels[env])


@kernel
def step_batch(
    envs: Array, actions: Array, steps: Array, drawn: Array, batch: Array, laid: Array, labels: Array
) -> None:
    for env in envs:
        step(batch[env], drawn[env], laid[env], steps[env], actions[env], labels[env])


@kernel
def label_batch(envs: Array, batch: Array, laid: Array, labels: Array) -> None:
    for env in envs:
        label(batch[env], laid[env], labels[env])
