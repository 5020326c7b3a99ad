import math

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.optimize import linprog

from anylane.worlds.boxes import overlap
from anylane.worlds.town.estimate import from_station

PLACE, SIDE, ANGLE = st.floats(-5, 5), st.floats(0.1, 3), st.floats(-math.pi, math.pi)
BOX = st.builds(lambda angle, *sides: (math.cos(angle), math.sin(angle), *sides), ANGLE, SIDE, SIDE)


@given(PLACE, PLACE, BOX, BOX)
def test_boxes_overlap_where_a_point_lies_inside_both(east, north, first, second):
    sides = [
        ((*normal, 1), reach + np.dot(normal, centre))
        for centre, (cos, sin, length, width) in (((0, 0), first), ((east, north), second))
        for normal, reach in (((cos, sin), length), ((-cos, -sin), length), ((-sin, cos), width), ((sin, -cos), width))
    ]
    deepest = -linprog([0, 0, -1], *zip(*sides, strict=True), bounds=(None, None)).fun
    assume(abs(deepest) > 1e-5)
    assert overlap(east, north, first, second) == overlap(-east, -north, second, first) == (deepest > 0)


@given(PLACE, PLACE, ANGLE, st.floats(1, 6))
def test_the_distance_from_a_station_turns_with_its_way(along, across, angle, length):
    assume(abs(across) > 1e-3)
    cos, sin = math.cos(angle), math.sin(angle)
    is_right, square = from_station(along * cos - across * sin, along * sin + across * cos, length * cos, length * sin)
    assert is_right == (across > 0)
    assert math.isclose(square, (2.5 * along) ** 2 + across**2, rel_tol=1e-4)
