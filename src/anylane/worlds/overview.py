"""A canvas for a whole map from above."""

import numpy as np
from PIL import Image, ImageDraw

from anylane.common.compiled import Array

_GRASS = "#5b7a4a"


class Overview:
    """It fits `places` and a margin, and is drawn `fineness` times too large, for smooth edges."""

    def __init__(self, places: Array, margin: float, size: tuple[int, int], fineness: int) -> None:
        low, high = places.min(axis=0) - margin, places.max(axis=0) + margin
        self._middle, self._fineness = (low + high) / 2, fineness
        self._image = Image.new("RGB", (fineness * size[1], fineness * size[0]), _GRASS)
        self.pen, self.scale = ImageDraw.Draw(self._image), min(self._image.size / (high - low))

    def pixels(self, places: Array) -> Array:
        return (places - self._middle) * (self.scale, -self.scale) + np.divide(self._image.size, 2)

    def picture(self) -> Array:
        return np.asarray(self._image.reduce(self._fineness))
