"""A robot's measured and modelled speed and turn rate: figure 26 of Béres (2021)."""

from collections.abc import Mapping, Sequence

import numpy as np

from anylane.common.compiled import Array
from anylane.reports.plots import fit_plot
from anylane.robot.fitting import modelled, motion
from anylane.robot.logs import WINDOW, Log
from anylane.robot.response import STEP

_NAMES = ("Speed (m/s)", "Turn rate (rad/s)")
_STEADY, _HELD = 0.04, 7  # the most that duties change, over so many windows
_MOST_WINDOWS = 1200


def over_time(values: Mapping[str, float], log: Log) -> dict[str, str]:
    first, last = np.flatnonzero(log.is_used)[[0, -1]]
    shown = slice(max(first - 5, 0), min(last + 5, first + _MOST_WINDOWS))
    times, is_used = (np.arange(len(log.speeds)) + 0.5) * WINDOW * STEP, log.is_used[shown]
    measured, fitted, nominal = _measured(values, log), *(_body(modelled(each, log), log) for each in (values, {}))
    return {
        name: fit_plot(
            (times[shown][is_used], measured[shown, column][is_used]),
            ((times[shown], each[shown, column]) for each in (fitted, nominal)),
            "time (s)",
        )
        for column, name in enumerate(_NAMES)
    }


def over_duty(values: Mapping[str, float], logs: Sequence[Log]) -> dict[str, str]:
    """The dots are from moments when the duties had been steady, and the lines are for a robot that goes forward."""
    steady, sweep = [], np.linspace(0, 1, 41)
    for log in logs:
        duties = log.duties.reshape(-1, WINDOW, 2).mean(axis=1)
        recent = np.lib.stride_tricks.sliding_window_view(np.pad(duties, ((_HELD - 1, 0), (0, 0))), _HELD, axis=0)
        is_steady = log.is_used & (np.ptp(recent, axis=2).max(axis=1) < _STEADY)
        steady.append(np.column_stack([duties, _measured(values, log)])[is_steady])
    left, right, speed, turn_rate = np.concatenate(steady)[:: sum(map(len, steady)) // _MOST_WINDOWS + 1].T
    forward = left * right > 0
    dots = (abs(left + right)[forward] / 2, abs(speed[forward])), ((right - left)[forward], turn_rate[forward])
    cases = ((sweep, sweep, sweep), (1.6 * sweep - 0.8, 0.9 - 0.8 * sweep, 0.1 + 0.8 * sweep))
    plots = {}
    for column, (places, *both) in enumerate(cases):
        held = [np.tile(each, (int(3 / STEP), 1)) for each in np.column_stack(both)]
        lines = ((places, np.array([motion(model, each)[column][-1] for each in held])) for model in (values, {}))
        plots[_NAMES[column]] = fit_plot(dots[column], lines, ("mean duty", "right duty less left")[column])
    return plots


def _measured(values: Mapping[str, float], log: Log) -> Array:
    """Encoders give no direction, so that is the model's."""
    return _body(np.copysign(log.speeds, modelled(values, log)), log)


def _body(wheels: Array, log: Log) -> Array:
    return np.column_stack([wheels.mean(axis=1), (wheels[:, 1] - wheels[:, 0]) / log.kinematics.baseline])
