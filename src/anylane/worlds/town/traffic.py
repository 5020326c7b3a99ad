"""The rules of the road. They hold for every vehicle alike, but nothing makes the ego keep them.

1. Keep a speed from which you can stop behind the vehicle ahead, and for a walker in your way.
2. Near a junction, take a ticket: after the vehicle ahead has one, and only if the road beyond has room for you.
3. Stop short of the way of anyone with an earlier ticket, or who can no longer stop short of yours.

The earliest ticket is never held up, so a junction always drains. A vehicle that gets no ticket tries other ways, so
full roads do not wait for each other in a circle.
"""

import math

from anylane.common.compiled import Array, Record, device, inlined
from anylane.randomization.streams import random_uniform, stream
from anylane.worlds.town.actors import put, seen_from
from anylane.worlds.town.roads.network import BRAKING, CLEARANCE, GAP, Network, point_before, pose_at, stopping_speed

_NEAR, _STOP_LINE = 20.0, 2.0  # m before a passage
_SPARE = 0.3  # m, so that one who stops at a limit is not taken to be past it
_ACCELERATION, _HARDEST_BRAKING = 3.0, 8.0
_CLEAR_OF_EGO, _OUT_OF_SIGHT, _WALKER_GAP = 8.0, 40.0, 4.0
_PATIENCE = 10  # steps before another way is tried
_SLOTS, _LOOKS, _FORKS, _RETURNS = (stream(f"traffic {name}") for name in ("slots", "looks", "forks", "returns"))


@device
def populate(net: Network, vehicles: Array, boxes: Array, wanted: int, cruise: float, key: int) -> int:
    """At rest, on slots away from the ego. Returns how many vehicles there are, with the ego."""
    count, slots = 1, len(net.slots)
    for index in range(slots):
        # Selection sampling. The few slots that it keeps in hand make up for those beside the ego.
        if random_uniform(key, _SLOTS, index) * (slots - index - 8) < wanted + 1 - count and count <= wanted:
            vehicle, box = vehicles[count], boxes[count]
            enter(net, vehicle, box, net.slots[index].lane, net.slots[index].along)
            if math.hypot(box.x - boxes[0].x, box.y - boxes[0].y) > _CLEAR_OF_EGO:
                size = random_uniform(key, _LOOKS, 2 * count)
                box.half_length, box.half_width = 1.85 + 0.6 * size, 0.85 + 0.2 * size
                vehicle.cruise, vehicle.forks = cruise * (0.85 + 0.3 * random_uniform(key, _LOOKS, 2 * count + 1)), 0
                _choose(net, vehicle, count, key)
                count += 1
    return count


@inlined
def enter(net: Network, vehicle: Record, box: Record, lane: int, along: float) -> None:
    vehicle.lane, vehicle.along, vehicle.speed, vehicle.ticket = lane, along, 0.0, 0
    _show(net, vehicle, box)


@device
def plan(
    net: Network, vehicles: Array, boxes: Array, walkers: Array, walker_boxes: Array, lists: Array, step: int, dt: float
) -> None:
    """Give each vehicle its safe speed. `lists` has a row for each lane, and is all zeros before and after."""
    for index in range(len(vehicles)):
        vehicle = vehicles[index]
        vehicle.lane_mate, lists[vehicle.lane, 0] = lists[vehicle.lane, 0], index + 1
        lists[vehicle.lane, 2] += 1
        if vehicle.ticket:
            _list_ticket(net, vehicle, index, lists)
    for index in range(len(vehicles)):
        vehicle = vehicles[index]
        lane = net.lanes[vehicle.lane]
        free, is_next = _free_in_lane(vehicles, index, lists)
        bend = net.points[point_before(lane, vehicle.along)].top_speed
        place = _place(net, vehicle)
        if vehicle.passage >= 0 and place > -_NEAR:
            passage = net.lanes[vehicle.passage]
            if not vehicle.ticket and _may_enter(net, vehicle, place, is_next, lists):
                vehicle.ticket = (step * len(vehicles) + index) % (2**31 - 1) + 1
                _list_ticket(net, vehicle, index, lists)
            free = min(free, _free_in_junction(net, vehicles, boxes, index, place, lists))
            if place < 0:
                bend = min(bend, math.sqrt(net.points[passage.first_point].top_speed ** 2 - 2 * BRAKING * place))
        for other in range(len(walkers)):
            if walkers[other].crossing:
                free = min(free, _free_before(boxes[index], walker_boxes[other]))
        vehicle.safe_speed = min(min(vehicle.cruise, bend), stopping_speed(free - _SPARE, dt))
    for index in range(len(vehicles)):
        vehicle = vehicles[index]
        lists[vehicle.lane, 0] = lists[vehicle.lane, 2] = 0
        if vehicle.ticket:
            lists[net.lanes[vehicle.passage].junction, 1] = lists[net.lanes[vehicle.passage].first_next, 2] = 0


@device
def move(net: Network, vehicles: Array, boxes: Array, key: int, step: int, dt: float) -> None:
    """All but the ego."""
    for index in range(1, len(vehicles)):
        vehicle = vehicles[index]
        slowest, fastest = vehicle.speed - _HARDEST_BRAKING * dt, vehicle.speed + _ACCELERATION * dt
        vehicle.speed = min(max(vehicle.safe_speed, slowest), fastest)
        vehicle.along += vehicle.speed * dt
        while pass_on(net, vehicle):
            if vehicle.lane != vehicle.passage:
                _choose(net, vehicle, index, key)
        if vehicle.passage < 0 and vehicle.along >= net.lanes[vehicle.lane].length:
            _come_back(net, vehicles, boxes, index, key, step)
        elif vehicle.speed < 0.5 and not vehicle.ticket and step % _PATIENCE == 0:
            _choose(net, vehicle, index, key)
        _show(net, vehicle, boxes[index])


@inlined
def pass_on(net: Network, vehicle: Record) -> bool:
    """Into the next lane, if it is past the end of its own. On a road, it then needs a new passage."""
    lane = net.lanes[vehicle.lane]
    if vehicle.along < lane.length or lane.nexts == 0:
        return False
    vehicle.along -= lane.length
    if lane.junction < 0:
        vehicle.lane = vehicle.passage
    else:
        vehicle.lane, vehicle.ticket = lane.first_next, 0
    return True


@inlined
def _show(net: Network, vehicle: Record, box: Record) -> None:
    lane = net.lanes[vehicle.lane]
    put(box, pose_at(net.points, lane, vehicle.along))
    box.source = net.points[point_before(lane, vehicle.along)].source


@inlined
def _choose(net: Network, vehicle: Record, index: int, key: int) -> None:
    road, vehicle.forks = net.lanes[vehicle.lane], vehicle.forks + 1
    chance = random_uniform(key, _FORKS, (index << 32) + vehicle.forks)
    vehicle.passage = road.first_next + int(chance * road.nexts) if road.nexts else -1


@inlined
def _place(net: Network, vehicle: Record) -> float:
    """Along its passage: negative before it."""
    return vehicle.along - (0.0 if vehicle.lane == vehicle.passage else net.lanes[vehicle.lane].length)


@inlined
def _list_ticket(net: Network, vehicle: Record, index: int, lists: Array) -> None:
    passage = net.lanes[vehicle.passage]
    vehicle.rival, lists[passage.junction, 1] = lists[passage.junction, 1], index + 1
    lists[passage.first_next, 2] += 1


@inlined
def _may_enter(net: Network, vehicle: Record, place: float, is_next: bool, lists: Array) -> bool:
    beyond = net.lanes[vehicle.passage].first_next
    return (is_next and lists[beyond, 2] < net.lanes[beyond].room) or place + _stopping_distance(vehicle) > 0


@inlined
def _stopping_distance(vehicle: Record) -> float:
    return vehicle.speed * vehicle.speed / (2 * BRAKING)


@inlined
def _free_in_lane(vehicles: Array, index: int, lists: Array) -> tuple[float, bool]:
    """How far it may go, and whether all ahead of it have tickets."""
    along, free, is_next, link = vehicles[index].along, math.inf, True, lists[vehicles[index].lane, 0]
    while link:
        other = vehicles[link - 1]
        if other.along > along:
            free, is_next = min(free, other.along - along - GAP), is_next and other.ticket > 0
        link = other.lane_mate
    return free, is_next


@inlined
def _free_in_junction(net: Network, vehicles: Array, boxes: Array, index: int, place: float, lists: Array) -> float:
    vehicle = vehicles[index]
    passage = net.lanes[vehicle.passage]
    furthest, link = math.inf if vehicle.ticket else -_STOP_LINE, lists[passage.first_next, 0]
    while link:
        furthest, link = min(furthest, passage.length + vehicles[link - 1].along - GAP), vehicles[link - 1].lane_mate
    link = lists[passage.junction, 1]
    while link:
        other = vehicles[link - 1]
        if other.lane != vehicle.lane:
            theirs, other_place = net.lanes[other.passage], _place(net, other)
            limit = _limit(net, passage, theirs, other_place)
            if limit < furthest:
                other_overrun = other_place - _limit(net, theirs, passage, place)
                yields = _yields(vehicle, place - limit, other, other_overrun)
                if min(place - limit, other_overrun) > 0:
                    yields = _is_behind(boxes[index], boxes[link - 1], yields)
                furthest = limit if yields else furthest
        link = other.rival
    return furthest - place


@inlined
def _limit(net: Network, passage: Record, other: Record, other_place: float) -> float:
    start = net.pairs[passage.row + other.column]
    return math.inf if start < 0 else net.limits[start + int(min(max(other_place, 0.0), other.length))]


@inlined
def _yields(vehicle: Record, overrun: float, other: Record, other_overrun: float) -> bool:
    """An overrun is how far one is past the limit that it would have behind the other."""
    if max(overrun, other_overrun) <= 0:
        overrun, other_overrun = overrun + _stopping_distance(vehicle), other_overrun + _stopping_distance(other)
    if max(overrun, other_overrun) > 0:
        return other_overrun > overrun
    return vehicle.ticket == 0 or other.ticket < vehicle.ticket


@inlined
def _is_behind(box: Record, other: Record, otherwise: bool) -> bool:
    """For two that are past each other's limits, after the ego has cut in. On a ring, limits cannot tell who leads."""
    ahead, back = seen_from(box, other.x, other.y)[0], seen_from(other, box.x, box.y)[0]
    is_in_line = ahead * back < 0 and math.hypot(other.x - box.x, other.y - box.y) < _NEAR
    return ahead > 0 if is_in_line else otherwise


@inlined
def _free_before(box: Record, walker: Record) -> float:
    forward, right = seen_from(box, walker.x, walker.y)
    is_in_way = forward > box.half_length and abs(right) < 3 + forward / 8 and abs(walker.z - box.z) < CLEARANCE
    return forward - _WALKER_GAP if is_in_way else math.inf


@device
def _come_back(net: Network, vehicles: Array, boxes: Array, index: int, key: int, step: int) -> None:
    """From a dead end, to a slot where there is room. Until it finds one, it waits."""
    vehicle, slot = (
        vehicles[index],
        net.slots[int(random_uniform(key, _RETURNS, (index << 32) + step) * len(net.slots))],
    )
    vehicle.along, vehicle.speed, road, bound = net.lanes[vehicle.lane].length, 0.0, net.lanes[slot.lane], 0
    x, y, _, _, _ = pose_at(net.points, road, slot.along)
    for other in range(len(vehicles)):
        each = vehicles[other]
        bound += each.lane == slot.lane or (each.ticket > 0 and net.lanes[each.passage].first_next == slot.lane)
        if math.hypot(boxes[other].x - x, boxes[other].y - y) < (_NEAR if other else _OUT_OF_SIGHT):
            return
    if bound < road.room:
        enter(net, vehicle, boxes[index], slot.lane, slot.along)
        _choose(net, vehicle, index, key)
