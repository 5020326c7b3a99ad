"""A whole town from above, with its traffic and the ego's route."""

import numpy as np
from PIL import Image, ImageDraw

from anylane.common.compiled import Array
from anylane.worlds.town.roads.ground import Ground
from anylane.worlds.town.roads.layout import ROAD

_FINENESS, _MARGIN = 2, 15
_GRASS, _ROAD, _ROUTE, _TRAFFIC, _EGO = "#5b7a4a", "#34322e", "#4f7dff", "#7dff6b", "#ff3b2a"


def draw_town(ground: Ground, boxes: Array, route: Array, size: tuple[int, int]) -> Array:
    """The first of `boxes` is the ego's."""
    (height, width), roads = (_FINENESS * side for side in size), ground.quads[ground.quads["paint"] == ROAD]
    corners = roads["corners"].reshape(-1, 4, 2)
    low, high = corners.min(axis=(0, 1)) - _MARGIN, corners.max(axis=(0, 1)) + _MARGIN
    scale = min((width, height) / (high - low))

    def pixels(places: Array) -> Array:
        return (places - (low + high) / 2) * (scale, -scale) + (width / 2, height / 2)

    image = Image.new("RGB", (width, height), _GRASS)
    pen, radius = ImageDraw.Draw(image), max(1.5 * scale, _FINENESS)
    for quad in pixels(corners).reshape(-1, 8).tolist():
        pen.polygon(quad, _ROAD)
    pen.line(pixels(route[:, :2]).ravel().tolist(), _ROUTE, round(2 * radius))
    ego, *others = pixels(np.column_stack([boxes["x"], boxes["y"]])).tolist()
    for place in others:
        pen.circle(place, radius, _TRAFFIC)
    pen.circle(ego, 2 * radius, _EGO)
    return np.asarray(image.reduce(_FINENESS))
