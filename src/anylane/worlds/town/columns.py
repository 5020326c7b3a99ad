"""The layouts of an action and of a row of labels."""

# Acceleration, and steer to the left as a share of full lock
LIMITS, USUAL = (3.0, 0.3), (3.0, 0.2)
CHOICES = tuple((row * USUAL[0], column * USUAL[1]) for row in (-1, 0, 1) for column in (-1, 0, 1))

STATE_NAMES = ("left_offset", "left_angle", "speed", "vehicle_ahead")
STATIONS = (0.0, 3.0, 5.5, 8.0, 10.5, 13.0, 15.5, 18.0)  # m along the route
# gym-carla's state comes first. Last comes (forward, right) of each station, as seen from the car.
LEFT_OFFSET, LEFT_ANGLE, SPEED, VEHICLE_AHEAD, OFFSET, ANGLE, TURN_RATE, WHEEL_ANGLE, SAFE_SPEED, FIRST_POINT = range(
    10
)
STATE, LABELS = len(STATE_NAMES), FIRST_POINT + 2 * len(STATIONS)
PURSUED = FIRST_POINT + 4  # the station that a scripted driver steers for
NAMES = (*STATE_NAMES, "offset", "angle", "turn_rate", "wheel_angle", "safe_speed")
