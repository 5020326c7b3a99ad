"""The Lane world from above: the robot heads up, with the lane ahead of it."""

import math

import numpy as np
from PIL import Image, ImageDraw

from anylane.common.compiled import Array, Record
from anylane.worlds.wheeled.rules import LANE_LIMIT

_VIEW, _AHEAD, _FINENESS = 1.3, 0.9, 3  # m from top to bottom, m of lane, and how much larger it is drawn
_GROUND, _ROAD, _CENTRE, _ROBOT = "#5b7a4a", "#34322e", "#e8d44d", "#d8402f"
_OUTLINE = np.array([(0.08, 0), (-0.06, 0.055), (-0.06, -0.055)])


def draw_lane(robot: Record, track: Array, size: tuple[int, int]) -> Array:
    along = np.linspace(0, _AHEAD, 181)
    segments = np.searchsorted(np.cumsum(track[:-1, 1]), robot["along"] + along)
    headings = robot["angle"] + np.cumsum(track[segments, 0]) * along[1]
    start = -robot["offset"] * np.array([math.sin(robot["angle"]), math.cos(robot["angle"])])
    centre = start + np.cumsum(np.column_stack([np.cos(headings), -np.sin(headings)]), axis=0) * along[1]

    height, width = (_FINENESS * side for side in size)
    scale, image = height / _VIEW, Image.new("RGB", (width, height), _GROUND)
    pen = ImageDraw.Draw(image)

    def pixels(places: Array) -> list[tuple[float, float]]:
        return [(width / 2 + scale * right, 0.75 * height - scale * forward) for forward, right in places.tolist()]

    for spot in pixels(centre):
        pen.circle(spot, scale * LANE_LIMIT, _ROAD)
    pen.line(pixels(centre), _CENTRE, max(round(scale * 0.012), 1))
    pen.polygon(pixels(_OUTLINE), _ROBOT)
    return np.asarray(image.reduce(_FINENESS))
