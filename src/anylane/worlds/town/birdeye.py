"""gym-carla's view from above. Each pixel gets the exact share of it that a shape covers, at any resolution."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from anylane.common.compiled import HALF, ONE, ZERO, Array, Record, device, f32, i32, inlined, kernel, pixel, u64
from anylane.common.threads import FRAMES_WORTH_A_THREAD, share
from anylane.worlds.base import MAX_SIDE
from anylane.worlds.outlines import Spot, add_edge, add_quad
from anylane.worlds.shading import Colour, band, blend, put_pixel
from anylane.worlds.town.actors import seen_from
from anylane.worlds.town.roads.ground import CELL, Ground
from anylane.worlds.town.roads.layout import LONGEST_QUAD, PAINTS
from anylane.worlds.town.route import X, Y

if TYPE_CHECKING:
    from anylane.common.gpu import Gpu

ROUTE, PLANES = len(PAINTS), len(PAINTS) + 1
_COLOURS = ((136, 138, 133), (66, 62, 64), (46, 52, 54), (186, 189, 182), (252, 175, 62), (0, 0, 255))
_SIDEWALK, _PARKING, _ROAD, _WHITE, _YELLOW, _ROUTE = (tuple(map(f32, each)) for each in _COLOURS)
_EGO, _VEHICLE, _WALKER = (255.0, 0.0, 0.0), (0.0, 255.0, 0.0), (255.0, 255.0, 0.0)
_HALF_ROUTE, _PALEST = 1.25, 0.8
# The planes summed down to a row. In one record, the compiler knows that they do not overlap.
_ROW = np.dtype([("sums", np.float32, (PLANES, MAX_SIDE)), ("rgb", np.int32, MAX_SIDE)])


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


def draw(envs: Array, scene: Scene, size: tuple[int, int], gpu: "Gpu | None", threads: int) -> Any:
    (height, width), shape = size, (PLANES, size[0] + 1, size[1])
    if not gpu:
        out = np.empty((len(envs), height * width * 3), np.uint8)

        def draw_part(_: int, part: slice) -> None:
            _draw_batch(envs[part], scene, np.zeros(shape, np.float32), np.empty(1, _ROW), out[part])

        share(draw_part, len(envs), threads, FRAMES_WORTH_A_THREAD)
        return out.reshape(len(envs), *size, 3)
    frames, scene = gpu.frames(len(envs), height * width * 3), gpu.upload(scene)
    for part in gpu.parts(len(envs), 4 * math.prod(shape)):
        count, chosen, pixels = len(envs[part]), gpu.upload(envs[part]), gpu.view(frames[part])
        planes = gpu.zeros((count, *shape), np.float32)
        gpu.draw(_outline_thread, count, chosen, scene, planes)
        gpu.draw(_column_thread, count * width, planes, pixels)
        gpu.draw(_actors_thread, count, chosen, scene, height, width, pixels)
    return frames.reshape(len(envs), *size, 3)


@inlined
def _spot(view: View, ego: Record, x: float, y: float) -> Spot:
    forward, right = seen_from(ego, x, y)
    return in_frame(view, forward, right)


@inlined
def _is_in_view(view: View, spot: Spot, radius: float) -> bool:
    reach = radius * view.scale
    return -reach < spot[0] < view.width + reach and -reach < spot[1] < view.height + reach


@device
def _outline(scene: Scene, env: int, view: View, planes: Array) -> None:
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
def _shade(sums: tuple[float, float, float, float, float, float]) -> int:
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
def _draw_actors(scene: Scene, env: int, view: View, out: Array) -> None:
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


@pixel
def _fill(view: View, planes: Array, row: Record, out: Array) -> None:
    """The CPU's way: along the rows, in loops that vectorize. It leaves the planes empty."""
    sums, width = row.sums, u64(view.width)
    for plane in range(PLANES):
        for i in range(width):
            sums[plane, i] = planes[plane, view.height, i] = ZERO
    for number in range(view.height):
        for plane in range(PLANES):
            edges = planes[plane, number]
            for i in range(width):
                sums[plane, i] += edges[i]
                edges[i] = ZERO
        for i in range(width):
            row.rgb[i] = _shade((sums[0, i], sums[1, i], sums[2, i], sums[3, i], sums[4, i], sums[5, i]))
        for column in range(view.width):
            put_pixel(out, 3 * (number * view.width + column), row.rgb[u64(column)])


@kernel
def _draw_batch(envs: Array, scene: Scene, planes: Array, row: Array, out: Array) -> None:
    view = make_view(scene.view_range, scene.behind, planes.shape[1] - 1, planes.shape[2])
    for index, env in enumerate(envs):
        _outline(scene, env, view, planes)
        _fill(view, planes, row[0], out[index])
        _draw_actors(scene, env, view, out[index])


@pixel
def _outline_thread(index: int, envs: Array, scene: Scene, planes: Array) -> None:
    view = make_view(scene.view_range, scene.behind, planes.shape[2] - 1, planes.shape[3])
    _outline(scene, envs[index], view, planes[index])


@pixel
def _column_thread(thread: int, planes: Array, out: Array) -> None:
    """The GPU's way."""
    width = planes.shape[3]
    own, pixels, column = planes[thread // width], out[thread // width], thread % width
    a = b = c = d = e = f = ZERO
    for row in range(planes.shape[2] - 1):
        a, b, c = a + own[0, row, column], b + own[1, row, column], c + own[2, row, column]
        d, e, f = d + own[3, row, column], e + own[4, row, column], f + own[5, row, column]
        put_pixel(pixels, 3 * (row * width + column), _shade((a, b, c, d, e, f)))


@pixel
def _actors_thread(index: int, envs: Array, scene: Scene, height: int, width: int, out: Array) -> None:
    _draw_actors(scene, envs[index], make_view(scene.view_range, scene.behind, height, width), out[index])
