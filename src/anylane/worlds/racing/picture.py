"""A whole circuit from above, with the tiles that are still to be touched."""

import numpy as np
from PIL import Image, ImageDraw

from anylane.common.compiled import Array, Record
from anylane.worlds.racing.track import COS, HALF_WIDTH, SIN, TOUCHED, X, Y

_FINENESS, _MARGIN = 3, 20
_GROUND, _TILES, _CAR = "#5b7a4a", ("#34322e", "#9a968c"), "#d8402f"


def draw_circuit(car: Record, track: Array, size: tuple[int, int]) -> Array:
    track, (height, width) = track[: car["tiles"]], (_FINENESS * side for side in size)
    centres, sideways = track[:, [X, Y]], HALF_WIDTH * track[:, [COS, SIN]]
    low, high = centres.min(axis=0) - _MARGIN, centres.max(axis=0) + _MARGIN
    scale = min((width, height) / (high - low))

    def pixels(places: Array) -> Array:
        return (places - (low + high) / 2) * (scale, -scale) + (width / 2, height / 2)

    image = Image.new("RGB", (width, height), _GROUND)
    pen, left, right = ImageDraw.Draw(image), pixels(centres - sideways), pixels(centres + sideways)
    for tile, is_touched in enumerate(track[:, TOUCHED] > 0):
        corners = (left[tile - 1], left[tile], right[tile], right[tile - 1])
        pen.polygon(np.concatenate(corners).tolist(), _TILES[int(is_touched)])
    pen.circle(pixels(np.array([car["x"], car["y"]])).tolist(), 0.8 * HALF_WIDTH * scale, _CAR)
    return np.asarray(image.reduce(_FINENESS))
