"""What perception finds in a bird's-eye frame and a controller drives by. This is all that the two agree on.

It is the route's stations; how close the nearest vehicle is to each on its left and on its right; the two slants of
those vehicles, which count for more the closer they are; and the state.
"""

from typing import Any

import numpy as np

from anylane.common.compiled import inlined
from anylane.worlds.town.columns import FIRST_POINT, LABELS, SAFE_SPEED, SPEED, STATE, STATIONS
from anylane.worlds.town.settings import BEHIND, VIEW_RANGE

POINTS = 2 * len(STATIONS)
SIZE = 4 * POINTS + STATE
_ALONG, _EDGE = 2.5, 2.5  # a factor; m

# Rough means and deviations of all the labels. Estimates are handed over in these units.
MEANS, SCALES = np.zeros(LABELS, np.float32), np.zeros(LABELS, np.float32)
MEANS[[SPEED, SAFE_SPEED]], MEANS[FIRST_POINT::2] = 6.5, STATIONS
SCALES[:FIRST_POINT] = (1.5, 0.4, 1.5, 1, 0.5, 0.2, 0.3, 0.15, 2)
SCALES[FIRST_POINT:] = np.repeat(0.6 + np.array(STATIONS) / 6, 2)


@inlined
def from_station(forward: Any, right: Any, way_forward: Any, way_right: Any) -> tuple[Any, Any]:
    """Whether a point is to the right of a station's way, and its squared distance. For numbers and for tensors.

    Distance along the way counts more, or the vehicle ahead would hide one that comes from the side.
    """
    along, across = way_forward * forward + way_right * right, way_forward * right - way_right * forward
    square = (_ALONG**2 * along * along + across * across) / (way_forward * way_forward + way_right * way_right + 1e-6)
    return across > 0, square


@inlined
def shows_slant(forward: Any, right: Any) -> Any:
    """Near the frame's edge, too little of a vehicle may be in view to tell its length from its width."""
    return (abs(forward + BEHIND - VIEW_RANGE / 2) < VIEW_RANGE / 2 - _EDGE) & (abs(right) < VIEW_RANGE / 2 - _EDGE)


@inlined
def slant(cos: Any, sin: Any, way_forward: Any, way_right: Any) -> tuple[Any, Any]:
    """How far a vehicle lies across a way, from 0 to 1, and how far diagonally, to either side.

    A box has no front, so `cos` and `sin` are those of twice its angle. Both are 0 where that is unknown.
    """
    square = way_forward * way_forward + way_right * way_right + 1e-6
    way_cos, way_sin = 1 - 2 * way_right * way_right / square, 2 * way_forward * way_right / square
    return (1 - cos * way_cos - sin * way_sin) / 2, sin * way_cos - cos * way_sin


@inlined
def closeness(distance: Any) -> Any:
    """Fine where a vehicle is near, and still changing where one comes into view. For numbers and for tensors."""
    return 4 / (1 + 0.15 * distance * (1 + 0.1 * distance)) - 1
