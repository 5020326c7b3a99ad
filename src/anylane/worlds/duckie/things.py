"""The objects of a town, each built from a few boxes, balls and cones."""

from typing import NamedTuple

import numpy as np

BOX, BALL, CONE = range(3)

Span = tuple[float, float]
Colour = tuple[float, float, float]


class Part(NamedTuple):
    """A shape that fills a box inside its object, whose own box is -1 to 1 along and across, and 0 to 1 up."""

    shape: int
    along: Span
    up: Span
    across: Span
    colour: Colour
    checks: float = 0
    """Dark patches per half side: windows, or the cells of a tag."""


class Kind(NamedTuple):
    """Sizes are in metres at the usual height, as measured in the official simulator, and scale with it."""

    height: float
    length: float
    width: float
    parts: tuple[Part, ...]
    solid: bool = True


_ALL, _THIN = (-1.0, 1.0), (-0.12, 0.12)
_YELLOW, _ORANGE, _RED = (0.95, 0.8, 0.1), (0.95, 0.35, 0.08), (0.75, 0.08, 0.08)
_WHITE, _GREY, _BLACK = (0.88, 0.88, 0.88), (0.55, 0.53, 0.5), (0.06, 0.06, 0.07)
_GREEN, _WOOD = (0.1, 0.42, 0.14), (0.55, 0.4, 0.25)

# fmt: off
KINDS = {
    "duckie": Kind(0.06, 0.065, 0.046, (
        Part(BALL, (-1, 0.8), (0, 0.6), _ALL, _YELLOW),
        Part(BALL, (-0.2, 0.75), (0.48, 1), (-0.65, 0.65), _YELLOW),
        Part(BALL, (0.55, 1), (0.62, 0.74), (-0.35, 0.35), _ORANGE),
    )),
    "cone": Kind(0.08, 0.05, 0.05, (
        Part(CONE, (-0.8, 0.8), (0, 1), (-0.8, 0.8), _ORANGE),
        Part(BOX, _ALL, (0, 0.07), _ALL, _ORANGE),
    )),
    "sign": Kind(0.18, 0.056, 0.07, (
        Part(BOX, _ALL, (0, 0.06), _ALL, _GREEN),
        Part(BOX, _THIN, (0.06, 0.3), _THIN, _WOOD),
        Part(BOX, _THIN, (0.3, 1), _ALL, _WHITE, checks=3),
    )),
    "tree": Kind(0.25, 0.14, 0.14, (
        Part(CONE, _ALL, (0.15, 1), _ALL, _GREEN),
        Part(BOX, _THIN, (0, 0.15), _THIN, _WOOD),
    )),
    "duckiebot": Kind(0.12, 0.179, 0.131, (
        Part(BOX, _ALL, (0.15, 0.5), (-0.75, 0.75), _RED),
        Part(BOX, (-0.6, 0.7), (0.5, 1), (-0.5, 0.5), _GREY, checks=2),
        Part(BALL, (-0.1, 0.65), (0, 0.55), (-1, -0.7), _YELLOW),
        Part(BALL, (-0.1, 0.65), (0, 0.55), (0.7, 1), _YELLOW),
    )),
    "barrier": Kind(0.08, 0.285, 0.057, (
        Part(BOX, _ALL, (0.5, 1), (-0.2, 0.2), _ORANGE, checks=2),
        Part(BOX, (-0.95, -0.85), (0, 0.5), _ALL, _WHITE),
        Part(BOX, (0.85, 0.95), (0, 0.5), _ALL, _WHITE),
    )),
    "bus": Kind(0.18, 0.66, 0.21, (
        Part(BOX, (-0.99, 0.99), (0.1, 1), (-0.98, 0.98), _WHITE),
        Part(BOX, (-0.92, 1), (0.45, 0.85), _ALL, _BLACK),
        Part(BOX, (-0.7, 0.7), (0, 0.1), (-0.9, 0.9), _BLACK),
    )),
    "truck": Kind(0.2, 0.36, 0.16, (
        Part(BOX, (-1, 0.4), (0.18, 1), _ALL, _WHITE),
        Part(BOX, (0.4, 1), (0.18, 0.7), (-0.9, 0.9), _YELLOW),
        Part(BOX, (-0.8, 0.85), (0, 0.18), (-0.9, 0.9), _BLACK),
    )),
    "house": Kind(0.5, 0.68, 0.88, (
        Part(BOX, (-0.95, 0.95), (0, 0.6), (-0.95, 0.95), _GREY, checks=2),
        Part(BOX, _ALL, (0.6, 0.66), _ALL, _RED),
        Part(CONE, _ALL, (0.66, 1), _ALL, _RED),
    )),
    "building": Kind(0.6, 0.64, 0.43, (Part(BOX, _ALL, (0, 1), _ALL, _WOOD, checks=4),)),
    "carton": Kind(0.2, 0.2, 0.12, (Part(BOX, _ALL, (0, 1), _ALL, _WHITE),)),
    "checkerboard": Kind(0.17, 0.17, 0.17, (Part(BOX, _THIN, (0, 1), _ALL, _WHITE, checks=4),)),
    "trafficlight": Kind(0.4, 0.12, 0.64, (
        Part(BOX, _THIN, (0, 1), (-1, -0.95), _BLACK),
        Part(BOX, _THIN, (0.9, 0.94), (-1, 0.9), _BLACK),
        Part(BOX, (-0.5, 0.5), (0.72, 0.95), (0.75, 1), _RED),
    ), solid=False),
}
# fmt: on

KIND_NUMBERS = {name: number for number, name in enumerate(KINDS)}
MOST_PARTS = max(len(kind.parts) for kind in KINDS.values())

# The same table for the renderer: the parts of kind k are the rows from FIRST_PART[k] to FIRST_PART[k + 1].
FIRST_PART = np.cumsum([0, *(len(kind.parts) for kind in KINDS.values())])
PARTS = np.array(
    [(p.shape, *p.along, *p.up, *p.across, *p.colour, p.checks) for kind in KINDS.values() for p in kind.parts],
    np.float32,
)
