"""The layout of a row of labels, and the discrete actions."""

LOOKAHEAD = (5.0, 10.0, 16.0, 22.0, 29.0, 36.0)  # units along the track; the view ends 37 ahead
# The spins are speeds of the tyres' surface. After these comes (forward, right) of each look-ahead point.
OFFSET, ANGLE, SPEED, SLIP, TURN_RATE, WHEEL_ANGLE, FRONT_SPIN, REAR_SPIN, FIRST_POINT = range(9)
LABELS = FIRST_POINT + 2 * len(LOOKAHEAD)
NAMES = (
    *("offset", "angle", "speed", "slip", "turn_rate", "wheel_angle", "front_spin", "rear_spin"),
    *(f"{axis}_{distance:.0f}" for distance in LOOKAHEAD for axis in ("forward", "right")),
)

# Steer, gas and brake of: nothing, right, left, gas, brake
CHOICES = ((0.0, 0.0, 0.0), (0.6, 0.0, 0.0), (-0.6, 0.0, 0.0), (0.0, 0.2, 0.0), (0.0, 0.0, 0.8))
