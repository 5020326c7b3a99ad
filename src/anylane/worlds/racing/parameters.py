"""Everything that can vary in the Racing world. Nominal values are those of CarRacing-v3."""

from dataclasses import replace
from functools import partial
from math import pi

from anylane.randomization.distributions import choice, log_uniform, normal, uniform
from anylane.randomization.parameters import Parameter

_visual, _dynamics, _start = (partial(Parameter, group) for group in ("visual", "dynamics", "start"))
_LEVELS = (0, 255)
GYMNASIUM = "gymnasium"
"""The randomization that is CarRacing-v3's `domain_randomize`."""


def _colour(thing: str, levels: tuple[int, int, int]) -> list[Parameter]:
    drawn = uniform(0, 210)
    return [
        _visual(f"{thing}_{channel}", "", level, drawn, _LEVELS, f"Of the {thing}", schemes={GYMNASIUM: drawn})
        for channel, level in zip(("red", "green", "blue"), levels, strict=True)
    ]


# fmt: off
_CHANNEL = _visual("square_channel", "", 1, choice(0, 1, 2), (0, 2), "In which the grass's squares are lighter")
_CONTRAST = _visual("square_contrast", "", 26, uniform(10, 36), _LEVELS, "By how much")
VISUAL = (
    *_colour("road", (102, 102, 102)),
    *_colour("grass", (102, 204, 102)),
    replace(_CHANNEL, schemes={GYMNASIUM: _CHANNEL.default}),
    replace(_CONTRAST, schemes={GYMNASIUM: choice(20)}),
    _visual("square_size", "units", 50 / 3, log_uniform(6, 40, chance=0.3), (2, 200), "Side of a square"),
    _visual("grass_texture", "", 0, uniform(0, 25, chance=0.3), _LEVELS, "Levels of blotches on the grass"),
    _visual("road_texture", "", 0, uniform(0, 15, chance=0.3), _LEVELS, "Levels of blotches on the road"),
    _visual("texture_size", "units", 4, log_uniform(1.5, 12), (1, 100), "Of a blotch", {"grass_texture": 20}),
    _visual("pixel_noise", "", 0, uniform(0, 10, chance=0.2), _LEVELS, "Levels of noise on the ground, at most"),
)
DYNAMICS = (
    _dynamics("grip", "", 1, uniform(0.8, 1.15), (0.1, 3), "Factor on the most force that a tyre gives"),
    _dynamics("grass_grip", "", 0.6, uniform(0.4, 0.8), (0.05, 1), "Share of that on grass"),
    _dynamics("mass", "", 1, uniform(0.85, 1.2), (0.7, 4), "Factor on mass and inertia"),
    _dynamics("power", "", 1, uniform(0.75, 1.25), (0.1, 4), "Factor on the engine's power"),
    _dynamics("braking", "", 1, uniform(0.7, 1.3), (0.02, 4), "Factor on the brakes, short of locking"),
    _dynamics("steering_gain", "", 1, uniform(0.8, 1.2), (0.1, 4), "Factor on the angle that is asked for"),
    _dynamics("steering_bias", "rad", 0, normal(0, 0.01, chance=0.5), (-0.3, 0.3), "Added to it; positive is right"),
    _dynamics("steering_rate", "rad/s", 3, uniform(2.2, 4), (0.2, 10), "How fast the front wheels can turn"),
    _dynamics("action_delay", "s", 0, uniform(0, 0.05, chance=0.5), (0, 0.3), "Rounded to whole steps of 0.02 s"),
)
START = (
    _start("start_offset", "units", 0, choice(0), (-30, 30), "Right of the track's centre"),
    _start("start_angle", "rad", 0, choice(0), (-pi, pi), "Pointing right of the track"),
    _start("start_speed", "units/s", 0, choice(0), (0, 100), "Rolling straight ahead"),
)
# fmt: on
PARAMETERS = VISUAL + DYNAMICS + START
