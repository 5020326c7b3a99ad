"""How the robot and its start can vary. Nominal values are those of the official simulator."""

from functools import partial
from math import pi

from anylane.randomization.distributions import choice, normal, uniform
from anylane.randomization.parameters import Parameter

_dynamics, _start = partial(Parameter, "dynamics"), partial(Parameter, "start")
_SHARE, _TURN, _UNEQUAL = (0, 1), (-pi, pi), {"symmetric_motors": 0}

# fmt: off
# Table 2 of Béres (2021), widened to the robot that he measured (table 8) and to the logs of another.
DYNAMICS = (
    _dynamics("sample_time", "s", 1 / 30, uniform(0.01, 0.05, chance=0.6), (0.01, 0.2), "Time between frames"),
    _dynamics("sample_jitter", "", 1, uniform(0.6, 1.6, chance=0.1, per="step"), (0.5, 3), "Factor on the sample time"),
    _dynamics("wheel_distance", "m", 0.16, uniform(0.14, 0.18), (0.05, 0.5), "Virtual wheel base"),
    _dynamics("motor_speed", "m/s", 0.6, uniform(0.5, 0.7), (0.05, 2), "Wheel speed at full duty"),
    _dynamics("motor_delay", "s", 4 / 30, uniform(0.04, 0.16), (0, 0.5), "From a command to its first effect"),
    _dynamics("motor_time_constant", "s", 0.23294, uniform(0.2, 0.3), (0.01, 2), "Lag of the turn rate"),
    _dynamics("symmetric_motors", "", 1, choice(0, 1), _SHARE, "At 0 the right motor has its own three values"),
    _dynamics("right_motor_speed", "m/s", 0.6, uniform(0.5, 0.7), (0.05, 2), "As motor_speed", _UNEQUAL),
    _dynamics("right_motor_delay", "s", 4 / 30, uniform(0.04, 0.16), (0, 0.5), "As motor_delay", _UNEQUAL),
    _dynamics("right_motor_time_constant", "s", 0.23294, uniform(0.2, 0.3), (0.01, 2), "As for the left", _UNEQUAL),
    _dynamics("initial_duty", "", 0, uniform(0, 1), _SHARE, "Duty of both motors before the start"),
    _dynamics("speed_scale", "", 1, uniform(0.4, 0.8, chance=0.35), (0.05, 1), "Factor on duties; robots run at 0.5"),
    _dynamics("trim", "", 0, normal(0, 0.04, chance=0.6), (-0.5, 0.5), "Imbalance; positive steers left"),
    _dynamics("dead_band", "", 0, uniform(0, 0.2, chance=0.3), (0, 0.9), "Duty that friction swallows"),
    _dynamics("turning_strength", "", 1, normal(0.75, 0.25, chance=0.55), (0.2, 2), "Factor on the turn rate"),
    _dynamics("wheel_slip", "", 0, uniform(0, 0.15, chance=0.3), (0, 0.5), "Mean share of a wheel's travel lost"),
    _dynamics("camera_latency", "s", 0, uniform(0, 0.12, chance=0.5), (0, 0.5), "Age of a frame on arrival"),
    _dynamics("frame_drops", "", 0, uniform(0, 0.25, chance=0.3), _SHARE, "Share of steps that repeat the last frame"),
)
START = (
    _start("start_offset", "m", 0, uniform(-0.05, 0.05), (-0.5, 0.5), "Right of the lane's centre"),
    _start("start_angle", "rad", 0, uniform(-0.15, 0.15), _TURN, "Pointing right of the lane"),
)
# fmt: on
