"""gym-carla's lidar image: returns from the ground in red and from above it in green, and the route in blue."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device, inlined, kernel
from anylane.worlds.town.actors import WALKER_HEIGHT, seen_from
from anylane.worlds.town.car import HEIGHT
from anylane.worlds.town.render.scene import Scene, in_frame, make_view, outline_route
from anylane.worlds.town.roads.network import CLEARANCE

MOUNT, CHANNELS, RANGE = 2.1, 32, 50.0
_BEARINGS = 175  # in a turn, at CARLA's default of 56,000 points and 10 turns a second
_SLOPES = np.tan(np.radians(np.linspace(10, -30, CHANNELS)))
_LOWEST, _GROUND, _HIGHEST = -1.0, 0.25, 3.1


def scan(scene: Scene, env: int) -> Array:
    """Rows of forward, right and height. The ground is level, and only vehicles and walkers stand on it."""
    points = np.empty((_BEARINGS * CHANNELS, 3), np.float32)
    boxes = scene.boxes[env, 0, : scene.walkers + scene.cars["vehicles"][env]]
    return points[: _scan(boxes, scene.walkers, np.empty(len(boxes), np.int64), np.empty(CHANNELS), points)]


def picture(scene: Scene, env: int, points: Array, size: tuple[int, int]) -> Array:
    out = np.zeros((*size, 3), np.uint8)
    _bin(scene, env, points, np.zeros((size[0] + 1, size[1]), np.float32), out)
    return out


@inlined
def _slab(start: float, step: float, half: float) -> tuple[float, float]:
    per_step = 1 / max(abs(step), 1e-9)
    middle = (start if step < 0 else -start) * per_step
    return middle - half * per_step, middle + half * per_step


@device
def _shorten(ego: Record, box: Record, height: float, east: float, north: float, reaches: Array) -> None:
    """The level distances of the returns on one bearing, by a box."""
    forward, right = seen_from(box, ego.x, ego.y)
    along = _slab(forward, east * box.cos + north * box.sin, box.half_length)
    across = _slab(right, east * box.sin - north * box.cos, box.half_width)
    near, far = max(along[0], across[0]), min(along[1], across[1])
    if 0 < near < far:
        for channel in range(CHANNELS):
            below_top = max(near, (height - MOUNT) / _SLOPES[channel]) if _SLOPES[channel] < 0 else math.inf
            if below_top < far:
                reaches[channel] = min(reaches[channel], below_top)


@kernel
def _scan(boxes: Array, walkers: int, nearby: Array, reaches: Array, points: Array) -> int:
    ego, found, count = boxes[walkers], 0, 0
    for index in range(len(boxes)):
        box = boxes[index]
        if index != walkers and math.hypot(box.x - ego.x, box.y - ego.y) < RANGE and abs(box.z - ego.z) < CLEARANCE:
            nearby[found], found = index, found + 1
    for bearing in range(_BEARINGS):
        cos, sin = math.cos(math.tau * bearing / _BEARINGS), math.sin(math.tau * bearing / _BEARINGS)
        for channel in range(CHANNELS):
            reaches[channel] = -MOUNT / _SLOPES[channel] if _SLOPES[channel] < 0 else math.inf
        east, north = cos * ego.cos + sin * ego.sin, cos * ego.sin - sin * ego.cos
        for index in nearby[:found]:
            _shorten(ego, boxes[index], WALKER_HEIGHT if index < walkers else HEIGHT, east, north, reaches)
        for channel in range(CHANNELS):
            reach = reaches[channel]
            if reach < RANGE:
                points[count, 0], points[count, 1] = reach * cos, reach * sin
                points[count, 2], count = MOUNT + reach * _SLOPES[channel], count + 1
    return count


@kernel
def _bin(scene: Scene, env: int, points: Array, plane: Array, out: Array) -> None:
    view = make_view(scene.view_range, scene.behind, out.shape[0], out.shape[1])
    for index in range(len(points)):
        (column, row), height = in_frame(view, points[index, 0], points[index, 1]), points[index, 2]
        if 0 <= column < view.width and 0 <= row < view.height and _LOWEST <= height <= _HIGHEST:
            out[int(row), int(column), int(height >= _GROUND)] = 255
    if scene.shows_route:
        outline_route(view, scene.boxes[env, 0, scene.walkers], scene.routes[env], plane)
    for row in range(view.height):
        for column in range(view.width):
            plane[row + 1, column] += plane[row, column]
            out[row, column, 2] = 255 if abs(plane[row, column]) > 0.5 else 0
