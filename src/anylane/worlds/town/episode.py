"""Starting and stepping an episode: gym-carla's state, reward and ends."""

import math
from typing import NamedTuple

import numpy as np

from anylane.common.compiled import Array, Record, device, inlined, kernel
from anylane.randomization.streams import random_uniform, stream
from anylane.worlds.town import car as cars
from anylane.worlds.town import columns, traffic, walkers
from anylane.worlds.town import route as routes
from anylane.worlds.town.actors import put, seen_from, touch
from anylane.worlds.town.roads.network import Network, pose_at

ENDINGS = ("running", "collision", "off_lane", "arrived")
RUNNING, COLLISION, OFF_LANE, ARRIVED = range(len(ENDINGS))
_WATCHED, _GOAL_RADIUS, _START_SPREAD = 15.0, 4.0, 5.0
_BELOW_LIMIT = 0.3  # m/s, at which a driver who keeps the rules cruises
_START = stream("start")

CAR = np.dtype([*cars.BODY, *routes.END, ("reward", np.float64), ("ending", np.int32), ("vehicles", np.int32)])


class Rules(NamedTuple):
    dt: float
    desired_speed: float
    vehicles: int
    room: int
    goals: Array
    start_lane: int
    """Of the roundabout task, or -1."""
    start_along: float


class Batch(NamedTuple):
    """Each has a row for every environment."""

    keys: Array
    steps: Array
    drawn: Array
    cars: Array
    vehicles: Array
    walkers: Array
    boxes: Array
    """The present ones, and then those of earlier steps."""
    routes: Array
    labels: Array
    lists: Array


@inlined
def show_ego(car: Record, box: Record) -> None:
    put(box, (car.x, car.y, box.z, math.cos(car.heading), math.sin(car.heading)))


@device
def place(net: Network, rules: Rules, batch: Batch, env: int, lane: int, along: float) -> None:
    """The ego, alone."""
    car, ego, p = batch.cars[env], batch.vehicles[env, 0], batch.drawn[env]
    box = batch.boxes[env, 0, batch.walkers.shape[1]]
    traffic.enter(net, ego, box, lane, along)
    x, y, _, cos, sin = pose_at(net.points, net.lanes[lane], along)
    cars.stand(car, x + p.start_offset * sin, y - p.start_offset * cos, math.atan2(sin, cos) - p.start_angle)
    car.reward, car.ending, car.vehicles, ego.cruise = 0.0, RUNNING, 1, rules.desired_speed - _BELOW_LIMIT
    box.half_length, box.half_width = cars.HALF_LENGTH, cars.HALF_WIDTH
    show_ego(car, box)
    routes.begin(net, car, ego, batch.routes[env], p, batch.keys[env])


@device
def label(net: Network, rules: Rules, batch: Batch, env: int) -> float:
    """Returns the speed along the route."""
    car, route, labels, first = batch.cars[env], batch.routes[env], batch.labels[env], batch.walkers.shape[1]
    vehicles, boxes = batch.vehicles[env, : car.vehicles], batch.boxes[env, 0, first : first + car.vehicles]
    routes.follow(net, car, vehicles[0], boxes[0], route, batch.drawn[env], batch.keys[env])
    afoot = batch.walkers[env], batch.boxes[env, 0, :first]
    traffic.plan(net, vehicles, boxes, afoot[0], afoot[1], batch.lists[env], batch.steps[env], rules.dt)

    labels[columns.LEFT_OFFSET], sine = routes.against(route, 2, car)
    labels[columns.LEFT_ANGLE], labels[columns.SPEED] = _arcsine(sine), car.speed
    labels[columns.VEHICLE_AHEAD] = _has_vehicle_ahead(boxes)
    nearest = routes.nearest(route, car)
    offset, sine = routes.against(route, nearest, car)
    labels[columns.OFFSET], labels[columns.ANGLE] = -offset, -_arcsine(sine)
    labels[columns.TURN_RATE], labels[columns.WHEEL_ANGLE] = car.turn_rate, car.wheel_angle
    labels[columns.SAFE_SPEED] = vehicles[0].safe_speed
    routes.write_stations(route, nearest, boxes[0], labels)
    return car.east_speed * route[nearest, routes.COS] + car.north_speed * route[nearest, routes.SIN]


@device
def judge(net: Network, rules: Rules, batch: Batch, env: int, speed: float, has_collided: bool) -> None:
    """`speed` is along the route."""
    car, ego = batch.cars[env], batch.vehicles[env, 0]
    is_off = abs(batch.labels[env, columns.OFFSET]) > batch.drawn[env].out_lane_thres
    steering = 5 * car.steer * car.steer + 0.2 * abs(car.steer) * speed * speed
    car.reward = speed - 10 * (speed > rules.desired_speed) - 200 * has_collided - is_off - steering - 0.1
    has_arrived = ego.passage < 0 and ego.along >= net.lanes[ego.lane].length
    for goal in range(len(rules.goals)):
        has_arrived |= math.hypot(rules.goals[goal, 0] - car.x, rules.goals[goal, 1] - car.y) < _GOAL_RADIUS
    if car.ending == RUNNING:
        car.ending = COLLISION if has_collided else OFF_LANE if is_off else ARRIVED if has_arrived else RUNNING


@inlined
def _arcsine(sine: float) -> float:
    return math.asin(min(max(sine, -1.0), 1.0))


@inlined
def _has_vehicle_ahead(boxes: Array) -> bool:
    for index in range(1, len(boxes)):
        if boxes[index].source == boxes[0].source:
            forward, right = seen_from(boxes[0], boxes[index].x, boxes[index].y)
            if forward > 0 and math.hypot(forward, right) < _WATCHED:
                return True
    return False


@inlined
def _collides(boxes: Array, ego: int) -> bool:
    for index in range(len(boxes)):  # noqa: SIM110 (Numba has no generators)
        if index != ego and touch(boxes[ego], boxes[index]):
            return True
    return False


@kernel
def begin_batch(envs: Array, net: Network, rules: Rules, batch: Batch) -> None:
    for env in envs:
        key, p, first = batch.keys[env], batch.drawn[env], batch.walkers.shape[1]
        chance, boxes = random_uniform(key, _START, 0), batch.boxes[env, 0]
        slot = net.slots[net.starts[int(chance * len(net.starts))]]
        lane, along = slot.lane, slot.along
        if rules.start_lane >= 0:
            lane, along = rules.start_lane, max(rules.start_along + _START_SPREAD * (2 * chance - 1), 0.0)
        place(net, rules, batch, env, lane, along)
        wanted = min(int(rules.vehicles * p.traffic_density + 0.5), rules.room)
        batch.cars[env].vehicles = traffic.populate(
            net, batch.vehicles[env], boxes[first:], wanted, p.traffic_speed, key
        )
        walkers.populate(net, batch.walkers[env], boxes, key)
        label(net, rules, batch, env)


@kernel
def place_batch(envs: Array, lanes: Array, alongs: Array, net: Network, rules: Rules, batch: Batch) -> None:
    for env in envs:
        place(net, rules, batch, env, lanes[env], alongs[env])


@kernel
def step_batch(envs: Array, actions: Array, net: Network, rules: Rules, batch: Batch) -> None:
    for env in envs:
        car, key, step, first = batch.cars[env], batch.keys[env], batch.steps[env], batch.walkers.shape[1]
        boxes = batch.boxes[env, 0, : first + car.vehicles]
        cars.command(car, batch.drawn[env], step, actions[env, 0], actions[env, 1])
        cars.roll(car, batch.drawn[env], step, rules.dt)
        show_ego(car, boxes[first])
        traffic.move(net, batch.vehicles[env, : car.vehicles], boxes[first:], key, step, rules.dt)
        walkers.move(net, batch.walkers[env], boxes, boxes[first:], key, step, rules.dt)
        speed = label(net, rules, batch, env)
        judge(net, rules, batch, env, speed, _collides(boxes, first))


@kernel
def referee_batch(envs: Array, collided: Array, net: Network, rules: Rules, batch: Batch) -> None:
    """For cars and boxes that something else has moved."""
    for env in envs:
        show_ego(batch.cars[env], batch.boxes[env, 0, batch.walkers.shape[1]])
        judge(net, rules, batch, env, label(net, rules, batch, env), collided[env])
