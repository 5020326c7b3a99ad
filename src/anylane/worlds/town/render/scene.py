"""What a frame shows, and its shapes and colours."""

import math
from typing import NamedTuple

from anylane.common.compiled import HALF, ONE, ZERO, Array, Record, device, f32, i32, inlined, pixel, u64
from anylane.worlds.outlines import Spot, add_edge, add_quad
from anylane.worlds.shading import Colour, band, blend
from anylane.worlds.town.actors import seen_from
from anylane.worlds.town.roads.ground import CELL, Ground
from anylane.worlds.town.roads.layout import LONGEST_QUAD, PAINTS
from anylane.worlds.town.route import X, Y

ROUTE, PLANES = len(PAINTS), len(PAINTS) + 1
_COLOURS = ((136, 138, 133), (66, 62, 64), (46, 52, 54), (186, 189, 182), (252, 175, 62), (0, 0, 255))
_SIDEWALK, _PARKING, _ROAD, _WHITE, _YELLOW, _ROUTE = (tuple(map(f32, each)) for each in _COLOURS)
_EGO, _VEHICLE, _WALKER = (255.0, 0.0, 0.0), (0.0, 255.0, 0.0), (255.0, 255.0, 0.0)
_HALF_ROUTE, _PALEST = 1.25, 0.8


class Scene(NamedTuple):
    ground: Ground
    cars: Array
    boxes: Array
    routes: Array
    walkers: int
    view_range: float
    """From the top of the frame to its bottom."""
    behind: float
    shows_route: bool


class View(NamedTuple):
    height: int
    width: int
    scale: float
    ego_row: float


@inlined
def make_view(view_range: float, behind: float, height: int, width: int) -> View:
    return View(height, width, height / view_range, height * (1 - behind / view_range))


@inlined
def in_frame(view: View, forward: float, right: float) -> Spot:
    return view.width / 2 + view.scale * right, view.ego_row - view.scale * forward


@inlined
def _spot(view: View, ego: Record, x: float, y: float) -> Spot:
    forward, right = seen_from(ego, x, y)
    return in_frame(view, forward, right)


@inlined
def _is_in_view(view: View, spot: Spot, radius: float) -> bool:
    reach = radius * view.scale
    return -reach < spot[0] < view.width + reach and -reach < spot[1] < view.height + reach


@device
def outline(scene: Scene, env: int, view: View, planes: Array) -> None:
    ego, (quads, cells, corner) = scene.boxes[env, 0, scene.walkers], scene.ground
    forward, tall, wide = (view.ego_row - view.height / 2) / view.scale, view.height / 2, view.width / 2
    x, y = ego.x + forward * ego.cos - corner[0], ego.y + forward * ego.sin - corner[1]
    east = (tall * abs(ego.cos) + wide * abs(ego.sin)) / view.scale + LONGEST_QUAD
    north = (tall * abs(ego.sin) + wide * abs(ego.cos)) / view.scale + LONGEST_QUAD
    left, right = _cell(x - east, cells.shape[1] - 1), _cell(x + east + CELL, cells.shape[1] - 1)
    for row in range(_cell(y - north, len(cells)), _cell(y + north + CELL, len(cells))):
        for index in range(cells[row, left], cells[row, right]):
            quad = quads[index]
            if _is_in_view(view, _spot(view, ego, quad.x, quad.y), quad.radius):
                at = quad.corners
                a, b = _spot(view, ego, at[0], at[1]), _spot(view, ego, at[2], at[3])
                c, d = _spot(view, ego, at[4], at[5]), _spot(view, ego, at[6], at[7])
                add_quad(planes[quad.paint], view, a, b, c, d, -1.0)
    if scene.shows_route:
        outline_route(view, ego, scene.routes[env], planes[ROUTE])


@inlined
def _cell(distance: float, count: int) -> int:
    return int(min(max(distance / CELL, 0.0), float(count)))


@device
def outline_route(view: View, ego: Record, route: Array, plane: Array) -> None:
    last = len(route) - 1
    left = right = (0.0, 0.0)
    for index in range(len(route)):
        east = route[min(index + 1, last), X] - route[max(index - 1, 0), X]
        north = route[min(index + 1, last), Y] - route[max(index - 1, 0), Y]
        half, x, y = _HALF_ROUTE / max(math.hypot(east, north), 1e-6), route[index, X], route[index, Y]
        next_left = _spot(view, ego, x - half * north, y + half * east)
        next_right = _spot(view, ego, x + half * north, y - half * east)
        if index:
            add_edge(plane, view, left, next_left, 1.0)
            add_edge(plane, view, next_right, right, 1.0)
        left, right = next_left, next_right
        if index == 0 or index == last:
            add_edge(plane, view, left, right, 1.0 if index else -1.0)


@pixel
def shade(sums: tuple[float, float, float, float, float, float]) -> int:
    # Side by side in a pixel, where they abut, rather than one through the other
    road = min(sums[2], ONE)
    parking = min(sums[1], ONE - road)
    sidewalk = min(sums[0], ONE - road - parking)
    colour = (
        road * _ROAD[0] + parking * _PARKING[0] + sidewalk * _SIDEWALK[0],
        road * _ROAD[1] + parking * _PARKING[1] + sidewalk * _SIDEWALK[1],
        road * _ROAD[2] + parking * _PARKING[2] + sidewalk * _SIDEWALK[2],
    )
    colour = blend(blend(colour, _WHITE, min(sums[3], ONE)), _YELLOW, min(sums[4], ONE))  # type: ignore[arg-type]
    red, green, blue = blend(colour, _ROUTE, min(abs(sums[5]), ONE))  # type: ignore[arg-type]
    return i32(_to_byte(red) | _to_byte(green) << 8 | _to_byte(blue) << 16)


@pixel
def _to_byte(level: float) -> int:
    return i32(min(max(level + HALF, ZERO), f32(255)))


@device
def draw_actors(scene: Scene, env: int, view: View, out: Array) -> None:
    boxes, walkers = scene.boxes[env], scene.walkers
    ego, count = boxes[0, walkers], walkers + scene.cars[env].vehicles
    for age in range(len(boxes) - 1, -1, -1):
        pale = _PALEST * age / len(boxes)
        for turn in range(count):
            index = (turn + walkers) % count  # the ego is lowest, and the walkers are on top
            box = boxes[age, index]
            spot = _spot(view, ego, box.x, box.y)
            if _is_in_view(view, spot, box.half_length + box.half_width):
                colour = _WALKER if index < walkers else _EGO if index == walkers else _VEHICLE
                _draw_box(view, ego, box, spot, blend(colour, (255.0, 255.0, 255.0), pale), out)


@device
def _draw_box(view: View, ego: Record, box: Record, spot: Spot, colour: Colour, out: Array) -> None:
    across, down = box.cos * ego.sin - box.sin * ego.cos, -box.cos * ego.cos - box.sin * ego.sin
    length, width = box.half_length * view.scale, box.half_width * view.scale
    wide, tall = length * abs(across) + width * abs(down), length * abs(down) + width * abs(across)
    for row in range(max(int(spot[1] - tall), 0), min(int(spot[1] + tall) + 1, view.height)):
        for column in range(max(int(spot[0] - wide), 0), min(int(spot[0] + wide) + 1, view.width)):
            x, y = column + 0.5 - spot[0], row + 0.5 - spot[1]
            covered = band(x * across + y * down, 2 * length, 1.0) * band(y * across - x * down, 2 * width, 1.0)
            if covered > 0:
                for channel in range(3):
                    at = u64(3 * (row * view.width + column) + channel)
                    out[at] = int(out[at] + covered * (colour[channel] - out[at]) + 0.5)
