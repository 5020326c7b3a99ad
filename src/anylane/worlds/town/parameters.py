"""Everything that can vary in the Town world. Nominal values are gym-carla's, with a Lincoln MKZ."""

from functools import partial
from math import pi

from anylane.randomization.distributions import choice, log_uniform, uniform
from anylane.randomization.parameters import Parameter

_dynamics, _start = (partial(Parameter, group) for group in ("dynamics", "start"))
THESIS = "thesis"
"""The randomization of Bayram (2023)."""
MOST_DENSITY, MOST_DELAY = 3, 0.5


def _of_thesis(name: str, unit: str, nominal: float, meaning: str) -> Parameter:
    """Under gym-carla's own name."""
    drawn, limits = uniform(nominal / 2, 2 * nominal), (nominal / 10, 3 * nominal)
    return _dynamics(name, unit, nominal, drawn, limits, meaning, is_optional=True, schemes={THESIS: drawn})


# fmt: off
OF_THESIS = (
    _of_thesis("discrete_acc", "", 3, "Of a discrete action. A continuous one is scaled likewise"),
    _of_thesis("discrete_steer", "", 0.2, "The same for the steer, which the reward then sees"),
    _of_thesis("out_lane_thres", "m", 2, "The offset at which an episode ends"),
)
DENSITY = _dynamics(
    "traffic_density", "", 1, log_uniform(0.5, 2), (0, MOST_DENSITY), "Factor on the number of vehicles"
)
PHYSICAL = (
    _dynamics("mass", "", 1, uniform(0.8, 1.3), (0.3, 4), "Factor on 1,720 kg"),
    _dynamics("grip", "", 1, uniform(0.5, 1.1), (0.05, 3), "Factor on what the tyres give, which is 1 g"),
    _dynamics("power", "", 1, uniform(0.7, 1.3), (0.1, 4), "Factor on the engine's torque"),
    _dynamics("steering_ratio", "", 1, uniform(0.75, 1.25), (0.2, 1.25), "Factor on the wheels' full lock of 70°"),
    _dynamics("steering_lag", "s", 0.1, uniform(0.05, 0.2), (0.01, 2), "Time constant of the wheels' angle"),
    _dynamics("action_delay", "s", 0, uniform(0, 0.2, chance=0.5), (0, MOST_DELAY), "Until an action takes effect"),
    DENSITY,
    _dynamics("traffic_speed", "m/s", 6.6, uniform(5.5, 8), (1, 14), "Each vehicle cruises within 15% of it"),
)
START = (
    _start("start_offset", "m", 0, choice(0), (-4, 4), "Right of the lane's centre"),
    _start("start_angle", "rad", 0, choice(0), (-pi, pi), "Pointing right of the lane"),
    _start("random_forks", "", 0, choice(0), (0, 1), "The chance that the route takes any branch, not gym-carla's"),
)
# fmt: on
PARAMETERS: tuple[Parameter, ...] = OF_THESIS + PHYSICAL + START
