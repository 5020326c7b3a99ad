"""Walkers go up and down beside a road. Now and then, when no vehicle is near, one crosses it and comes back."""

import math

from anylane.common.compiled import Array, Record, device, inlined
from anylane.randomization.streams import random_uniform, stream
from anylane.worlds.town.actors import WALKER_HALF_SIDE, put
from anylane.worlds.town.roads.network import Network, point_before, pose_at

_FROM_KERB, _PACES = 1.2, (1.0, 1.8)
_CROSSINGS_A_SECOND, _CLEAR_OF_VEHICLES = 1 / 40, 22.0
_FAR_SIDE = -3.0  # m right of its lane's centre, where it turns back
_PLACES, _WHIMS = stream("walker places"), stream("walker whims")


@device
def populate(net: Network, walkers: Array, boxes: Array, key: int) -> None:
    for index in range(len(walkers)):
        walker, box = walkers[index], boxes[index]
        slot = net.slots[int(random_uniform(key, _PLACES, 3 * index) * len(net.slots))]
        pace = _PACES[0] + (_PACES[1] - _PACES[0]) * random_uniform(key, _PLACES, 3 * index + 1)
        walker.lane, walker.along, walker.right, walker.crossing = slot.lane, slot.along, 0.0, 0
        walker.pace = math.copysign(pace, random_uniform(key, _PLACES, 3 * index + 2) - 0.5)
        walker.right, box.source = _pavement(net, walker), -1
        box.half_length = box.half_width = WALKER_HALF_SIDE
        _show(net, walker, box)


@device
def move(net: Network, walkers: Array, boxes: Array, vehicles: Array, key: int, step: int, dt: float) -> None:
    """`vehicles` are boxes."""
    for index in range(len(walkers)):
        walker, stride = walkers[index], abs(walkers[index].pace) * dt
        pavement = _pavement(net, walker)
        if walker.crossing:
            walker.right += walker.crossing * stride
            walker.crossing = 1 if walker.right < _FAR_SIDE else 0 if walker.right > pavement else walker.crossing
        else:
            if not 0 < walker.along + walker.pace * dt < net.lanes[walker.lane].length:
                walker.pace = -walker.pace
            walker.along += walker.pace * dt
            walker.right += min(max(pavement - walker.right, -stride), stride)
            if random_uniform(key, _WHIMS, (index << 32) + step) < _CROSSINGS_A_SECOND * dt:
                walker.crossing = -1 if _is_clear(boxes[index], vehicles) else 0
        _show(net, walker, boxes[index])


@inlined
def _pavement(net: Network, walker: Record) -> float:
    """Where a road runs through a junction it has no kerb, and the walker keeps its line."""
    kerb = net.points[point_before(net.lanes[walker.lane], walker.along)].kerb
    return kerb + _FROM_KERB if kerb > 0 else max(walker.right, 2 + _FROM_KERB)


@inlined
def _is_clear(box: Record, vehicles: Array) -> bool:
    for index in range(len(vehicles)):
        if math.hypot(vehicles[index].x - box.x, vehicles[index].y - box.y) < _CLEAR_OF_VEHICLES:
            return False
    return True


@inlined
def _show(net: Network, walker: Record, box: Record) -> None:
    x, y, z, cos, sin = pose_at(net.points, net.lanes[walker.lane], walker.along)
    put(box, (x + walker.right * sin, y - walker.right * cos, z, cos, sin))
