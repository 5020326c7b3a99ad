"""What perception estimates of a race and a controller drives by. This is all that the two agree on."""

import numpy as np

from anylane.worlds.racing import columns
from anylane.worlds.racing.columns import FIRST_POINT, LABELS, LOOKAHEAD

# What the ground shows, and then what the instruments show. Nothing shows the slip.
_GROUND = [columns.OFFSET, columns.ANGLE, *range(FIRST_POINT, LABELS)]
_GAUGES = [columns.SPEED, columns.TURN_RATE, columns.WHEEL_ANGLE, columns.FRONT_SPIN, columns.REAR_SPIN]
COLUMNS, ON_GROUND = np.array(_GROUND + _GAUGES), len(_GROUND)

# Rough means and deviations of all the labels. Estimates are handed over in these units.
MEANS, SCALES = np.zeros(LABELS, np.float32), np.zeros(LABELS, np.float32)
MEANS[[columns.SPEED, columns.FRONT_SPIN, columns.REAR_SPIN]] = 60
MEANS[FIRST_POINT::2] = 0.9 * np.array(LOOKAHEAD)
SCALES[:FIRST_POINT] = (4, 0.3, 25, 8, 2, 0.15, 25, 25)
SCALES[FIRST_POINT:] = np.repeat(3 + np.array(LOOKAHEAD) / 5, 2)

# Where the instruments are, as shares of the frame's height and width. The score is to the left of them.
STRIP_TOP, GAUGES_LEFT = 7 / 8, 1 / 8
