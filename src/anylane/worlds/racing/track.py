"""Circuits: how one is drawn up, and where a car is on it.

A track has a row for each point of its centre line. Tile i lies between the points i - 1 and i.
"""

import math

from anylane.common.compiled import Array, Record, device, inlined
from anylane.randomization.streams import random_uniform, stream
from anylane.worlds.racing.columns import ANGLE, FIRST_POINT, LOOKAHEAD, OFFSET

# (COS, SIN) points to the right. KERB is the side that has one: 1 right, -1 left or 0.
X, Y, COS, SIN, KERB, TOUCHED, COLUMNS = range(7)
MOST_TILES, _FEWEST_TILES = 448, 64  # the usual is 294, with a deviation of 23
STRIDE, HALF_WIDTH, KERB_WIDTH, FIELD = 3.5, 20 / 3, 4 / 3, 1000 / 3

_GATES, _GATE_RADII, _START_RADIUS = 12, (50.0, 150.0), 225.0
_SECTOR = math.tau / _GATES
_TURN_GAIN, _MOST_TURN, _DEAD_ZONE = 0.006, 0.31, 0.05
_KEPT_LAP, _MOST_STRIDES = 2, 2500  # the first lap has yet to settle
_LONGEST_SEAM = 11.0  # of tile 0, which closes the lap, and is usually two strides
_KERB_TURN, _KERB_RUN = 0.062, 4
_GATE = stream("gate")


@inlined
def wrapped(angle: float) -> float:
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@device
def _gate(key: int, attempt: int, number: int) -> tuple[float, float]:
    """Its bearing from the origin, which grows with each lap, and its distance."""
    place = number % _GATES
    if place == 0 or place == _GATES - 1:
        return number * _SECTOR, _START_RADIUS
    counter = 2 * (attempt * _GATES + place)
    bearing = (number + random_uniform(key, _GATE, counter)) * _SECTOR
    return bearing, _GATE_RADII[0] + (_GATE_RADII[1] - _GATE_RADII[0]) * random_uniform(key, _GATE, counter + 1)


@inlined
def set_point(track: Array, point: int, x: float, y: float, heading: float) -> None:
    track[point, X], track[point, Y], track[point, COS], track[point, SIN] = x, y, math.cos(heading), math.sin(heading)


@device
def _chase_gates(track: Array, key: int, attempt: int) -> int:
    """Records a lap of a point that always turns towards the next gate. Returns its tiles, or 0 if it is no use."""
    x, y, heading, bearing = _START_RADIUS, 0.0, 0.0, 0.0
    begins, count, number = _KEPT_LAP * math.tau - _SECTOR / 2, 0, 0
    gate_bearing, gate_x, gate_y = 0.0, _START_RADIUS, 0.0
    for _ in range(_MOST_STRIDES):
        bearing += wrapped(math.atan2(y, x) - bearing)
        if bearing > begins + math.tau:
            return count - 1
        while bearing > gate_bearing:
            number += 1
            gate_bearing, radius = _gate(key, attempt, number)
            gate_x, gate_y = radius * math.cos(gate_bearing), radius * math.sin(gate_bearing)
        cos, sin = math.cos(heading), math.sin(heading)
        aside = cos * (gate_x - x) + sin * (gate_y - y)
        turn = -min(max(_TURN_GAIN * aside, -_MOST_TURN), _MOST_TURN) if abs(aside) > _DEAD_ZONE else 0.0
        x, y, heading = x - STRIDE * sin, y + STRIDE * cos, heading + turn
        if count == MOST_TILES:
            break
        if count or bearing > begins:
            set_point(track, count, x, y, heading - turn / 2)
            count += 1
    return 0


@device
def generate(track: Array, key: int) -> int:
    """Returns the number of tiles."""
    attempt = 0
    while True:
        tiles = _chase_gates(track, key, attempt)
        if tiles >= _FEWEST_TILES:
            east, north = track[0, X] - track[tiles - 1, X], track[0, Y] - track[tiles - 1, Y]
            is_in_line = math.hypot(track[0, COS] * east, track[0, SIN] * north) <= STRIDE
            if is_in_line and math.hypot(east, north) < _LONGEST_SEAM:
                return tiles
        attempt += 1


@inlined
def before(point: int, tiles: int) -> int:
    return point - 1 if point else tiles - 1


@inlined
def after(point: int, tiles: int) -> int:
    return point + 1 if point + 1 < tiles else 0


@device
def paint(track: Array, tiles: int) -> None:
    """Kerbs go on the inside of each run of tiles that all turn hard the same way."""
    run, last_side = 0, 0.0
    for tile in range(tiles):
        track[tile, KERB] = track[tile, TOUCHED] = 0
    for step in range(-_KERB_RUN, tiles):
        tile = step % tiles
        start = before(tile, tiles)
        left_turn = track[start, COS] * track[tile, SIN] - track[start, SIN] * track[tile, COS]
        side = -math.copysign(1.0, left_turn) if abs(left_turn) > math.sin(_KERB_TURN) else 0.0
        run, last_side = run + 1 if side == last_side else 1, side
        if side != 0 and run >= _KERB_RUN:
            for back in range(_KERB_RUN):
                track[(tile - back) % tiles, KERB] = side


@inlined
def _between(track: Array, tiles: int, place: float, column: int) -> float:
    """`place` counts points, up to two laps."""
    point = int(place)
    share, point = place - point, point if point < tiles else point - tiles
    return track[point, column] + share * (track[after(point, tiles), column] - track[point, column])


@device
def pose_beside(track: Array, tiles: int, place: float, offset: float, angle: float) -> tuple[float, float, float]:
    cos, sin = _between(track, tiles, place, COS), _between(track, tiles, place, SIN)
    x, y = _between(track, tiles, place, X), _between(track, tiles, place, Y)
    return x + offset * cos, y + offset * sin, math.atan2(sin, cos) - angle


@inlined
def ahead_of(track: Array, point: int, x: float, y: float) -> float:
    """How far a place is past the line across the track at a point."""
    return (y - track[point, Y]) * track[point, COS] - (x - track[point, X]) * track[point, SIN]


@device
def place_on(track: Array, tiles: int, nearest: int, x: float, y: float) -> float:
    """In points, from the nearest one."""
    first = nearest if ahead_of(track, nearest, x, y) >= 0 else before(nearest, tiles)
    past, short = ahead_of(track, first, x, y), -ahead_of(track, after(first, tiles), x, y)
    return first + min(max(past, 0.0) / max(max(past, 0.0) + short, 1e-6), 1.0)


@device
def write_view(car: Record, track: Array, labels: Array) -> None:
    """The labels that say where the track is."""
    x, y, heading = pose_beside(track, car.tiles, car.place, 0.0, 0.0)
    labels[OFFSET] = (car.x - x) * math.cos(heading) + (car.y - y) * math.sin(heading)
    labels[ANGLE] = wrapped(heading - car.heading)
    cos, sin = math.cos(car.heading), math.sin(car.heading)
    for point in range(len(LOOKAHEAD)):
        place = car.place + LOOKAHEAD[point] / STRIDE
        east, north = _between(track, car.tiles, place, X) - car.x, _between(track, car.tiles, place, Y) - car.y
        labels[FIRST_POINT + 2 * point] = north * cos - east * sin
        labels[FIRST_POINT + 2 * point + 1] = east * cos + north * sin
