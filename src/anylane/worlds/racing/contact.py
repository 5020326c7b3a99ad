"""Which tiles are near a car, and which its wheels touch.

Most steps look only at a window of tiles. All are searched once the car could have come near one outside it.
"""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device, inlined
from anylane.worlds.racing.car import HALF_TREAD, WHEEL_RADIUS, WHEELS
from anylane.worlds.racing.track import COS, HALF_WIDTH, SIN, TOUCHED, X, Y, after, ahead_of, before

# Its first tile, where the car was when it was chosen, and how far from there the nearest other tile is
WINDOW = [("window", np.int64), *((name, np.float64) for name in ("window_x", "window_y", "clearance"))]
_BEHIND, _WINDOW_TILES = 7, 21
_REACH = 14.0  # from a tile's end to the origin of a car that could touch it
_CAR_REACH = 2.6  # from its origin to a wheel's furthest corner


@inlined
def _square_distance(car: Record, track: Array, tile: int) -> float:
    east, north = track[tile, X] - car.x, track[tile, Y] - car.y
    return east * east + north * north


@inlined
def _nearest_of(car: Record, track: Array, first: int, count: int) -> tuple[int, float]:
    tile, nearest, least = first, first, np.inf
    for _ in range(count):
        distance = _square_distance(car, track, tile)
        if distance < least:
            nearest, least = tile, distance
        tile = after(tile, car.tiles)
    return nearest, math.sqrt(least)


@inlined
def _clearance(car: Record) -> float:
    east, north = car.x - car.window_x, car.y - car.window_y
    return car.clearance - math.sqrt(east * east + north * north)


@device
def nearest_point(car: Record, track: Array) -> int:
    nearest, distance = _nearest_of(car, track, car.window, _WINDOW_TILES)
    if _clearance(car) <= max(distance, _REACH):
        nearest = _nearest_of(car, track, 0, car.tiles)[0]
        car.window, car.window_x, car.window_y = (nearest - _BEHIND) % car.tiles, car.x, car.y
        car.clearance = _nearest_of(car, track, (car.window + _WINDOW_TILES) % car.tiles, car.tiles - _WINDOW_TILES)[1]
    return nearest


@inlined
def _overlaps(track: Array, start: int, end: int, x: float, y: float, cos: float, sin: float) -> bool:
    """Whether a wheel there, with that heading, is outside none of the four sides of a tile."""
    end_cos, end_sin = track[end, COS], track[end, SIN]
    aligned, skew = abs(cos * end_cos + sin * end_sin), abs(sin * end_cos - cos * end_sin)
    along, across = WHEEL_RADIUS * aligned + HALF_TREAD * skew, HALF_TREAD * aligned + WHEEL_RADIUS * skew
    if ahead_of(track, end, x, y) > along or ahead_of(track, start, x, y) < -along:
        return False
    east, north = x - (track[start, X] + track[end, X]) / 2, y - (track[start, Y] + track[end, Y]) / 2
    right = (east * (track[start, COS] + end_cos) + north * (track[start, SIN] + end_sin)) / 2
    return abs(right) <= HALF_WIDTH + across


@device
def touch(car: Record, track: Array) -> None:
    """Mark the tiles under the wheels, and the wheels that are on one."""
    cos, sin = math.cos(car.heading), math.sin(car.heading)
    front_cos, front_sin = math.cos(car.heading + car.wheel_angle), math.sin(car.heading + car.wheel_angle)
    tile, count = (car.window, _WINDOW_TILES) if _clearance(car) > _REACH else (0, car.tiles)
    car.on_road = 0
    for _ in range(count):
        start = before(tile, car.tiles)
        if (
            _square_distance(car, track, tile) < _REACH * _REACH
            and ahead_of(track, tile, car.x, car.y) < _CAR_REACH
            and ahead_of(track, start, car.x, car.y) > -_CAR_REACH
        ):
            for wheel in range(4):
                aside, ahead = WHEELS[wheel]
                hub_x, hub_y = car.x + aside * cos - ahead * sin, car.y + aside * sin + ahead * cos
                own_cos, own_sin = (front_cos, front_sin) if wheel < 2 else (cos, sin)
                if _overlaps(track, start, tile, hub_x, hub_y, own_cos, own_sin):
                    car.on_road |= 1 << wheel
                    car.touched += track[tile, TOUCHED] == 0
                    track[tile, TOUCHED] = 1
        tile = after(tile, car.tiles)
