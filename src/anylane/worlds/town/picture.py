"""A whole town from above, with its traffic and the ego's route."""

import numpy as np

from anylane.common.compiled import Array
from anylane.worlds.overview import Overview
from anylane.worlds.town.roads.ground import Ground
from anylane.worlds.town.roads.layout import ROAD

_FINENESS, _MARGIN = 2, 15
_ROAD, _ROUTE, _TRAFFIC, _EGO = "#34322e", "#4f7dff", "#7dff6b", "#ff3b2a"


def draw_town(ground: Ground, boxes: Array, route: Array, size: tuple[int, int]) -> Array:
    """The first of `boxes` is the ego's."""
    corners = ground.quads["corners"][ground.quads["paint"] == ROAD].reshape(-1, 2)
    view = Overview(corners, _MARGIN, size, _FINENESS)
    pen, pixels, radius = view.pen, view.pixels, max(1.5 * view.scale, _FINENESS)
    for quad in pixels(corners).reshape(-1, 8).tolist():
        pen.polygon(quad, _ROAD)
    pen.line(pixels(route[:, :2]).ravel().tolist(), _ROUTE, round(2 * radius))
    ego, *others = pixels(np.column_stack([boxes["x"], boxes["y"]])).tolist()
    for place in others:
        pen.circle(place, radius, _TRAFFIC)
    pen.circle(ego, 2 * radius, _EGO)
    return view.picture()
