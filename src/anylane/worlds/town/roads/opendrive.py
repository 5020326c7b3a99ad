"""Reads a `carla.Map`, which needs no server. CARLA's y axis is the negative of OpenDRIVE's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import TYPE_CHECKING

import numpy as np

from anylane.common.compiled import Array
from anylane.worlds.town.roads.layout import LINE_GAP, PARKING, ROAD, SIDEWALK, WHITE, YELLOW, Lane, Layout

if TYPE_CHECKING:
    import carla

_STEP = 0.5
_PAINTS = {"Shoulder": ROAD, "Parking": PARKING, "Sidewalk": SIDEWALK}
_LINES = {  # whether each is broken, from the lane outwards
    "Solid": (False,),
    "Broken": (True,),
    "SolidSolid": (False, False),
    "SolidBroken": (False, True),
    "BrokenSolid": (True, False),
    "BrokenBroken": (True, True),
}

Key = tuple[int, int, int]


def source_of(waypoint: "carla.Waypoint") -> int:
    return (waypoint.road_id * 64 + waypoint.lane_id) % 2**31


def read_layout(town: "carla.Map") -> Layout:
    samples: dict[Key, list[carla.Waypoint]] = defaultdict(list)
    onward: dict[Key, list[carla.Waypoint]] = defaultdict(list)
    for waypoint in town.generate_waypoints(_STEP):
        samples[_key(waypoint)].append(waypoint)
    for start, end in town.get_topology():
        samples[_key(start)].append(start)
        # A dead end is given as its own last point.
        is_own_end = _key(start) == _key(end) and abs(start.s - end.s) > 1e-3
        (samples if is_own_end else onward)[_key(start)].append(end)
    numbers, layout = {key: number for number, key in enumerate(samples)}, Layout()
    for key, waypoints in samples.items():
        waypoints.sort(key=lambda each: each.s if each.lane_id < 0 else -each.s)
        _add(layout, _apart(waypoints), onward[key], numbers)
    return layout


def _add(
    layout: Layout, waypoints: list["carla.Waypoint"], onward: list["carla.Waypoint"], numbers: dict[Key, int]
) -> None:
    first, middle = waypoints[0], waypoints[len(waypoints) // 2]
    poses = _poses(waypoints)
    poses = np.vstack([poses, np.append(_poses(onward[:1])[0, :3], poses[-1, 3:])]) if onward else poses
    paved = (each for each in _outwards(middle, 1) if str(each.lane_type) != "Sidewalk")
    kerb = 0 if first.is_junction else middle.lane_width / 2 + sum(each.lane_width for each in paved)
    successors = list(dict.fromkeys(numbers[_key(each)] for each in onward if _key(each) in numbers))
    layout.add_lane(Lane(poses[:, :3], source_of(first), kerb, successors))
    if len(poses) < 2:
        return
    waypoints = [*waypoints, waypoints[-1]][: len(poses)]
    bands = [*_verge(waypoints, -1)][::-1], [(ROAD, poses[:, 4])], [*_verge(waypoints, 1)]
    right = -poses[:, 4] / 2 - sum(widths for _, widths in bands[0])
    for paint, run in groupby(chain(*bands), lambda band: band[0]):
        left, right = right, right + sum(widths for _, widths in run)
        if paint is not None:
            layout.add_strip(paint, _beside(poses, left), _beside(poses, right))
    for side in (-1, 1):
        if not first.is_junction and (side > 0 or _owns_left_line(middle)):
            _add_markings(layout, waypoints, poses, side)


def _verge(waypoints: Sequence["carla.Waypoint"], side: int) -> Iterator[tuple[int | None, Array]]:
    """The paint and the widths of each lane between this one and the next that is for driving."""
    for lanes in zip(*(_outwards(each, side) for each in waypoints), strict=False):
        if (kind := str(lanes[0].lane_type)) == "Driving":
            return
        yield _PAINTS.get(kind), np.array([each.lane_width for each in lanes])


def _add_markings(layout: Layout, waypoints: Sequence["carla.Waypoint"], poses: Array, side: int) -> None:
    markings = (each.right_lane_marking if side > 0 else each.left_lane_marking for each in waypoints)
    first = 0
    for (kind, colour), run in groupby((str(each.type), str(each.color)) if each else ("", "") for each in markings):
        stop = first + len(list(run))
        for place, is_broken in enumerate(_LINES.get(kind, ()) if stop > first + 1 else ()):
            line = _beside(poses, side * (poses[:, 4] / 2 + place * LINE_GAP))[first : stop + 1]
            layout.add_line(YELLOW if colour == "Yellow" else WHITE, line, is_broken)
        first = stop


def _owns_left_line(waypoint: "carla.Waypoint") -> bool:
    """Each line is drawn once, or the dashes of two lanes would fill each other's gaps."""
    left = waypoint.get_left_lane()
    return not left or str(left.lane_type) != "Driving" or waypoint.lane_id < 0 < left.lane_id


def _outwards(waypoint: "carla.Waypoint", side: int) -> Iterator["carla.Waypoint"]:
    """The lanes to one side, up to the road's middle or its edge."""
    while (other := waypoint.get_right_lane() if side > 0 else waypoint.get_left_lane()) and (
        other.lane_id * waypoint.lane_id > 0
    ):
        yield (waypoint := other)


def _apart(waypoints: list["carla.Waypoint"]) -> list["carla.Waypoint"]:
    """Without those that would give a heading from rounding errors."""
    kept = waypoints[:1]
    for waypoint in waypoints:
        if abs(waypoint.s - kept[-1].s) > _STEP / 5:
            kept.append(waypoint)
    return kept


def _poses(waypoints: Sequence["carla.Waypoint"]) -> Array:
    """Rows of x, y, z, heading and width."""
    rows = ((each.transform, each.lane_width) for each in waypoints)
    return np.array([(t.location.x, -t.location.y, t.location.z, -np.radians(t.rotation.yaw), w) for t, w in rows])


def _beside(poses: Array, right: Array) -> Array:
    x, y, z, heading, _ = poses.T
    return np.column_stack([x + right * np.sin(heading), y - right * np.cos(heading), z])


def _key(waypoint: "carla.Waypoint") -> Key:
    return waypoint.road_id, waypoint.section_id, waypoint.lane_id
