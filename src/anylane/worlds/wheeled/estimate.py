"""The labels that perception estimates and a controller steers by. This is all that the two agree on."""

from typing import Literal

import numpy as np

from anylane.worlds.wheeled.columns import ANGLE, CURVATURE, FIRST_POINT, LOOKAHEAD, OFFSET, SPEED, TURN_RATE

# Offset, angle, how far to the right each look-ahead point is, and curvature
COLUMNS = np.array([OFFSET, ANGLE, *(FIRST_POINT + 2 * point + 1 for point in range(len(LOOKAHEAD))), CURVATURE])
# Their rough deviations. Estimates are handed over in these units.
SCALES = np.array([0.04, 0.25, 0.045, 0.07, 0.1, 0.16, 0.22, 4], np.float32)
# The same with the robot's motion
STATE_COLUMNS, STATE_SCALES = np.array([*COLUMNS, SPEED, TURN_RATE]), np.array([*SCALES, 0.3, 1.5], np.float32)
POINTS, BEND = list(range(2, 2 + len(LOOKAHEAD))), len(COLUMNS) - 1

Labels = Literal["lookahead", "curvature", "both"]
# Places in the two arrays above
LABELS: dict[Labels, list[int]] = {
    "lookahead": [0, 1, *POINTS],
    "curvature": [0, 1, BEND],
    "both": [0, 1, *POINTS, BEND],
}
