"""The labels that perception estimates and a controller steers by. This is all that the two agree on."""

import numpy as np

from anylane.worlds.duckie.motion import ANGLE, FIRST_POINT, LOOKAHEAD, OFFSET

# Offset, angle, and how far to the right each look-ahead point is
COLUMNS = np.array([OFFSET, ANGLE, *(FIRST_POINT + 2 * point + 1 for point in range(len(LOOKAHEAD)))])
# Their rough deviations. Estimates are handed over in these units.
SCALES = np.array([0.04, 0.25, 0.045, 0.07, 0.1, 0.16, 0.22], np.float32)
SIZE = len(COLUMNS)
