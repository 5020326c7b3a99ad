"""Fits the worlds' motor model to logs, and says how sure each value is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import t as student

from anylane.common.compiled import Array
from anylane.robot.logs import LEAST_DUTY, WINDOW, Log
from anylane.robot.response import NOMINAL, real_wheel_speeds, respond
from anylane.worlds.wheeled.parameters import DYNAMICS


class Unknown(NamedTuple):
    words: str
    spread: float
    """The deviation among robots, before any log is seen"""
    limits: tuple[float, float]
    remedy: str


_LIMITS = {each.name: each.limits for each in DYNAMICS}
UNKNOWNS = {
    "motor_speed": Unknown("Top speed", 0.2, _LIMITS["motor_speed"], "drive at a high duty too"),
    "dead_band": Unknown("Dead band", 0.1, (0, 0.6), "drive at a low and at a high duty"),
    "motor_delay": Unknown("Delay", 0.06, _LIMITS["motor_delay"], "start and stop abruptly"),
    "motor_time_constant": Unknown("Time constant", 0.12, _LIMITS["motor_time_constant"], "start and stop abruptly"),
    "trim": Unknown("Trim", 0.06, _LIMITS["trim"], "drive straight, or turn both ways"),
    # Beyond the world's own limit, it is `turning_strength` that makes up the rest.
    "wheel_distance": Unknown("Virtual wheel base", 0.12, (0.05, 1.5), "turn to both sides"),
    "coupling": Unknown("Coupling of the wheels", 0.7, (0, 1), "turn with one wheel slow or reversed"),
}
_START = np.array([NOMINAL.get(name, 0) for name in UNKNOWNS])
_SPREADS = np.array([each.spread for each in UNKNOWNS.values()])
_NOISE = 0.03  # m/s, against which the pull towards nominal values is weighed
_ADDED_POWER = 60 / 195  # in duties; the PWM is 60 + 195 x duty, out of 255
_BLOCK = 20  # windows. Errors last a second or two, so they are left out in stretches.


class Estimate(NamedTuple):
    value: float
    margin: float
    """Half of a 95% interval."""
    is_determined: bool
    """Whether the log narrows it to half of what was known without it, or to a third of its value."""


def motion(values: Mapping[str, float], duties: Array) -> tuple[Array, Array]:
    """Speed and turn rate. Without `coupling`, and wherever both duties pass the dead band, this is the worlds' model.

    With it, friction acts on the robot as a whole, and the floor drags a slow wheel along. Opposed wheels then feel
    the power that a Duckiebot adds to every duty but zero.
    """
    band, coupling = values.get("dead_band", 0), values.get("coupling", 0)
    apart = np.copysign(np.maximum(abs(duties) - band, 0), duties)
    power = duties + _ADDED_POWER * np.sign(duties) * (abs(duties) > LEAST_DUTY)
    mean = power.mean(axis=1, keepdims=True)
    together = power - mean.clip(-band - _ADDED_POWER, band + _ADDED_POWER)
    own = {name: value for name, value in values.items() if name in NOMINAL} | {"dead_band": 0}
    return respond(own, (apart + coupling * (together - apart)) / (1 - band))


def modelled(values: Mapping[str, float], log: Log) -> Array:
    """The wheels' speeds over each of its windows."""
    speeds = real_wheel_speeds(*motion(values, log.duties), log.kinematics.baseline)
    return speeds.reshape(-1, WINDOW, 2).mean(axis=1)


def errors(values: Mapping[str, float], logs: Sequence[Log]) -> Array:
    """In m/s, with a row for each window that is used."""
    return np.concatenate([(abs(modelled(values, log)) - log.speeds)[log.is_used] for log in logs])


def speed_error(values: Mapping[str, float], logs: Sequence[Log]) -> float:
    """The root of the mean square."""
    return float(np.sqrt(np.mean(errors(values, logs) ** 2)))


def fit(logs: Sequence[Log]) -> dict[str, Estimate]:
    """What the logs say nothing of stays nominal."""

    def residuals(shifts: Array) -> Array:
        values = dict(zip(UNKNOWNS, _START + _SPREADS * (shifts - 1), strict=True))
        return np.concatenate([errors(values, logs).ravel() / _NOISE, shifts - 1])

    # The shifts start at 1, since the solver's first step is as long as its start.
    bounds = 1 + (np.array([each.limits for each in UNKNOWNS.values()]).T - _START) / _SPREADS
    best = least_squares(residuals, np.full(len(UNKNOWNS), 1.01), bounds=bounds, diff_step=1e-3)
    deviations, blocks = _deviations(best.jac, best.fun)
    values, margins = _START + _SPREADS * (best.x - 1), student.ppf(0.975, max(blocks - 1, 2)) * _SPREADS * deviations
    found = zip(values.tolist(), margins.tolist(), (margins < np.maximum(_SPREADS, values / 3)).tolist(), strict=True)
    return {name: Estimate(*each) for name, each in zip(UNKNOWNS, found, strict=True)}


def _deviations(slopes: Array, residuals: Array) -> tuple[Array, int]:
    """By a jackknife over stretches of time, or by the curvature of the fit where that gives more."""
    count, curvature = len(residuals) - len(UNKNOWNS), slopes.T @ slopes
    parts = np.array_split(np.arange(count), max(count // (2 * _BLOCK), 1))
    shifts = [np.linalg.solve(curvature - slopes[at].T @ slopes[at], slopes[at].T @ residuals[at]) for at in parts]
    # The pull towards nominal values keeps its own weight, however small the errors are.
    data = slopes[:count].T @ slopes[:count] / max(np.mean(residuals[:count] ** 2), 0.04)
    least = np.diag(np.linalg.inv(data + np.eye(len(UNKNOWNS))))
    return np.sqrt(np.maximum(np.square(shifts).sum(axis=0), least)), len(parts)
