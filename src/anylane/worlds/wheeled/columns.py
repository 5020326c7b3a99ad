"""The layout of a row of labels."""

LOOKAHEAD = (0.1, 0.2, 0.3, 0.45, 0.6)  # m along the route
# After these comes (forward, right) of each look-ahead point, as seen from the robot.
OFFSET, ANGLE, CURVATURE, SPEED, TURN_RATE, FIRST_POINT = range(6)
LABELS = FIRST_POINT + 2 * len(LOOKAHEAD)
NAMES = (
    *("offset", "angle", "curvature", "speed", "turn_rate"),
    *(f"{axis}_{round(100 * distance)}cm" for distance in LOOKAHEAD for axis in ("forward", "right")),
)
