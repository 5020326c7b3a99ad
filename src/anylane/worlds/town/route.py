"""gym-carla's route: a buffer of waypoints, each a row of x, y, z, cosine and sine."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device, inlined
from anylane.randomization.streams import random_uniform, stream
from anylane.worlds.town import traffic
from anylane.worlds.town.actors import seen_from
from anylane.worlds.town.columns import FIRST_POINT, STATIONS
from anylane.worlds.town.roads.network import Network, point_before, pose_at

X, Y, Z, COS, SIN, COLUMNS = range(6)
_PITCH, _REACHED = 5.0, 4.0
_CHOICES = stream("route")

# Where the last waypoint is, and after how many forks
END = [("end_along", np.float64), ("end_lane", np.int32), ("end_forks", np.int32)]


@inlined
def branch(net: Network, road: int, forks: int, p: Record, key: int) -> int:
    """The passage that the route takes, or -1. It keeps out of dead ends where it can."""
    lane = net.lanes[road]
    if lane.nexts and random_uniform(key, _CHOICES, 2 * forks) < p.random_forks:
        chosen = lane.first_next + int(random_uniform(key, _CHOICES, 2 * forks + 1) * lane.nexts)
        if net.lanes[chosen].is_endless == lane.is_endless:
            return chosen
    return lane.usual_next


@device
def begin(net: Network, car: Record, ego: Record, route: Array, p: Record, key: int) -> None:
    is_in_passage = net.lanes[ego.lane].junction >= 0
    ego.forks, ego.passage = 0, ego.lane if is_in_passage else branch(net, ego.lane, 0, p, key)
    car.end_lane, car.end_along, car.end_forks = ego.lane, ego.along, 0
    _extend(net, car, route, len(route), p, key)


@device
def follow(net: Network, car: Record, ego: Record, box: Record, route: Array, p: Record, key: int) -> None:
    """After the car has moved: find it on its lanes, and drop the waypoints that it has passed."""
    for _ in range(2):
        x, y, box.z, cos, sin = pose_at(net.points, net.lanes[ego.lane], ego.along)
        ego.along = max(ego.along + (car.x - x) * cos + (car.y - y) * sin, 0.0)
        while traffic.pass_on(net, ego):
            if ego.lane != ego.passage:
                ego.forks += 1
                ego.passage = branch(net, ego.lane, ego.forks, p, key)
    ego.speed, box.source = car.speed, net.points[point_before(net.lanes[ego.lane], ego.along)].source
    reached = 0
    # No further than it can have come, since a route may cross itself
    for index in range(min(len(route), 5)):
        if math.hypot(route[index, X] - car.x, route[index, Y] - car.y) < _REACHED:
            reached = index
    if reached > 1:
        _extend(net, car, route, reached - 1, p, key)


@inlined
def against(route: Array, index: int, car: Record) -> tuple[float, float]:
    """The car's offset from a waypoint's tangent, and the sine of its angle to it, both to the left."""
    cos, sin = route[index, COS], route[index, SIN]
    offset = (car.y - route[index, Y]) * cos - (car.x - route[index, X]) * sin
    return offset, math.sin(car.heading) * cos - math.cos(car.heading) * sin


@inlined
def nearest(route: Array, car: Record) -> int:
    best, least = 0, math.inf
    for index in range(min(len(route), 5)):
        distance = math.hypot(route[index, X] - car.x, route[index, Y] - car.y)
        if distance < least:
            best, least = index, distance
    return best


@device
def write_stations(route: Array, first: int, box: Record, labels: Array) -> None:
    """On the line through the waypoints, of which `first` is the nearest."""
    ahead = (box.x - route[first, X]) * route[first, COS] + (box.y - route[first, Y]) * route[first, SIN]
    for station in range(len(STATIONS)):
        place = first + (ahead + STATIONS[station]) / _PITCH
        index = min(max(int(place), 0), len(route) - 2)
        x = route[index, X] + (place - index) * (route[index + 1, X] - route[index, X])
        y = route[index, Y] + (place - index) * (route[index + 1, Y] - route[index, Y])
        labels[FIRST_POINT + 2 * station], labels[FIRST_POINT + 2 * station + 1] = seen_from(box, x, y)


@device
def _extend(net: Network, car: Record, route: Array, count: int, p: Record, key: int) -> None:
    """By so many waypoints, in place of the oldest."""
    for index in range(len(route)):
        if index + count < len(route):
            for column in range(COLUMNS):
                route[index, column] = route[index + count, column]
            continue
        car.end_along += _PITCH
        while car.end_along >= net.lanes[car.end_lane].length and net.lanes[car.end_lane].nexts:
            lane = net.lanes[car.end_lane]
            car.end_along -= lane.length
            car.end_lane = lane.first_next if lane.junction >= 0 else branch(net, car.end_lane, car.end_forks, p, key)
            car.end_forks += lane.junction >= 0
        pose = pose_at(net.points, net.lanes[car.end_lane], car.end_along)
        route[index, X], route[index, Y], route[index, Z], route[index, COS], route[index, SIN] = pose
