"""Everything that can vary in the Lane world. Its groups draw table 2 of Béres (2021), and nothing else."""

from dataclasses import replace
from functools import partial

from anylane.randomization.distributions import uniform
from anylane.randomization.parameters import Parameter
from anylane.worlds.wheeled.parameters import DYNAMICS, START

SHORTEST_SEGMENT = 0.1  # m

_dynamics, _start = partial(Parameter, "dynamics", is_optional=True), partial(Parameter, "start")
_DELAY = {"nominal": 0.1, "default": uniform(0.08, 0.16)}
# The rows of the table, with how each differs from the Duckie world's
_TABLE_2 = {
    "sample_time": {"default": uniform(0.01, 0.05)},
    "wheel_distance": {},
    "motor_speed": {},
    "motor_delay": _DELAY,
    "motor_time_constant": {"nominal": 0.233},
    "symmetric_motors": {},
    "right_motor_speed": {},
    "right_motor_delay": _DELAY,
    "right_motor_time_constant": {"nominal": 0.233},
    "initial_duty": {"group": "start"},
}
_MOTORS = [
    replace(each, **_TABLE_2.get(each.name, {"is_optional": True}))  # type: ignore[arg-type]
    for each in DYNAMICS
    if each.name not in ("camera_latency", "frame_drops")
]

PARAMETERS = (
    *(each for each in _MOTORS if each.group == "dynamics"),
    _dynamics("action_noise", "", 0, uniform(0, 0.1), (0, 1), "Deviation of the noise on each duty"),
    _dynamics("observation_noise", "", 0, uniform(0, 0.2), (0, 2), "Deviation, as a share of each value's spread"),
    *(each for each in _MOTORS if each.group == "start"),
    *START,
    _start("track_curvature", "1/m", 0, uniform(-8, 8), (-12, 12), "Of each segment; positive turns left"),
    _start("segment_length", "m", 0.5, uniform(0.25, 0.75), (SHORTEST_SEGMENT, 100), "Of each segment"),
)
