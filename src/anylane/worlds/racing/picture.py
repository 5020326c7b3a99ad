"""A whole circuit from above, with the tiles that are still to be touched."""

import numpy as np

from anylane.common.compiled import Array, Record
from anylane.worlds.overview import Overview
from anylane.worlds.racing.track import COS, HALF_WIDTH, SIN, TOUCHED, X, Y

_FINENESS, _MARGIN = 3, 20
_TILES, _CAR = ("#34322e", "#9a968c"), "#d8402f"


def draw_circuit(car: Record, track: Array, size: tuple[int, int]) -> Array:
    track = track[: car["tiles"]]
    centres, sideways = track[:, [X, Y]], HALF_WIDTH * track[:, [COS, SIN]]
    view = Overview(centres, _MARGIN, size, _FINENESS)
    left, right = view.pixels(centres - sideways), view.pixels(centres + sideways)
    for tile, is_touched in enumerate(track[:, TOUCHED] > 0):
        corners = (left[tile - 1], left[tile], right[tile], right[tile - 1])
        view.pen.polygon(np.concatenate(corners).tolist(), _TILES[int(is_touched)])
    view.pen.circle(view.pixels(np.array([car["x"], car["y"]])).tolist(), 0.8 * HALF_WIDTH * view.scale, _CAR)
    return view.picture()
