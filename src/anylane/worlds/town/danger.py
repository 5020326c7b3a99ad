"""How soon the ego would touch a vehicle, if all kept their speeds and their ways."""

import math

from anylane.common.compiled import Array, inlined, kernel
from anylane.worlds.boxes import overlap
from anylane.worlds.town.actors import seen_from
from anylane.worlds.town.columns import FIRST_POINT, STATIONS
from anylane.worlds.town.roads.network import CLEARANCE, Network, pose_at

_TIMES = (0.0, 0.35, 0.7, 1.05, 1.4, 1.75)  # s
_HORIZON, _REACH = 2.1, 30.0
_SPARE = (1.0, 0.35)  # m, lengthwise and across


@inlined
def _on_route(labels: Array, distance: float) -> tuple[float, float, float, float]:
    """Forward, right, and the cosine and sine of the way there."""
    station = 0
    while station < len(STATIONS) - 2 and STATIONS[station + 1] < distance:
        station += 1
    at, share = FIRST_POINT + 2 * station, (distance - STATIONS[station]) / (STATIONS[station + 1] - STATIONS[station])
    forward, right = labels[at + 2] - labels[at], labels[at + 3] - labels[at + 1]
    length = max(math.hypot(forward, right), 1e-6)
    return labels[at] + share * forward, labels[at + 1] + share * right, forward / length, right / length


@kernel
def danger_batch(net: Network, cars: Array, vehicles: Array, boxes: Array, labels: Array, out: Array) -> None:
    """From 0 for none in sight to 1 for now. `boxes` begin with the ego's."""
    for env in range(len(out)):
        ego, soonest = boxes[env, 0], _HORIZON
        for index in range(1, cars[env].vehicles):
            box, vehicle = boxes[env, index], vehicles[env, index]
            if abs(box.x - ego.x) > _REACH or abs(box.y - ego.y) > _REACH or abs(box.z - ego.z) > CLEARANCE:
                continue
            if seen_from(ego, box.x, box.y)[0] < -ego.half_length:  # who is behind must look out
                continue
            for time in _TIMES:
                forward, right, cos, sin = (0.0, 0.0, 1.0, 0.0)
                if time > 0:
                    forward, right, cos, sin = _on_route(labels[env], cars[env].speed * time)
                x, y, _, east, north = pose_at(
                    net.points, net.lanes[vehicle.lane], vehicle.along + vehicle.speed * time
                )
                ahead, aside = seen_from(ego, x, y)
                own = cos, sin, ego.half_length + _SPARE[0], ego.half_width + _SPARE[1]
                other = (
                    east * ego.cos + north * ego.sin,
                    east * ego.sin - north * ego.cos,
                    box.half_length,
                    box.half_width,
                )
                if time < soonest and overlap(ahead - forward, aside - right, own, other):
                    soonest = time
        out[env] = 1 - soonest / _HORIZON
