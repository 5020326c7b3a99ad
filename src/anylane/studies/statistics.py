"""Estimates with 95% intervals. Each value is one training run, since a run's episodes are not independent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

from anylane.common.compiled import Array

LEVEL = 0.95
FEWEST_FOR_BOOTSTRAP = 10
_RESAMPLES = 10_000
_THRESHOLD_WINDOW = 5  # points of a curve

Values = Sequence[float] | Array


class Estimate(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None

    def within(self, lowest: float, highest: float) -> "Estimate":
        """The truth lies inside a measure's bounds, so cutting the interval there costs no coverage."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, lowest), min(self.high, highest))


def half_width(values: Array) -> Array:
    """Of the t interval for the mean along the first axis, which needs two values."""
    count = len(values)
    return stats.t.ppf((1 + LEVEL) / 2, count - 1) * values.std(axis=0, ddof=1) / math.sqrt(count)


def mean(values: Values) -> Estimate:
    """With a t interval; a bootstrap's is far too narrow for a few seeds."""
    centre = float(np.mean(values))
    if len(values) < 2:
        return Estimate(centre)
    reach = float(half_width(np.asarray(values)))
    return Estimate(centre, centre - reach, centre + reach)


def interquartile_mean(values: Values) -> Estimate:
    """The mean of the middle half, with a percentile bootstrap that is widened for few values as t widens z."""
    count = len(values)
    resamples = np.random.default_rng(0).choice(np.sort(values), (_RESAMPLES, count))
    tail = stats.norm.sf(math.sqrt(count / (count - 1)) * stats.t.ppf((1 + LEVEL) / 2, count - 1))
    low, high = np.quantile(stats.trim_mean(resamples, 0.25, axis=1), [tail, 1 - tail]).tolist()
    return Estimate(float(stats.trim_mean(values, 0.25)), low, high)


def p_value(differences: Values) -> float:
    """Two-sided, for a mean difference of zero between runs that are paired by seed."""
    count, centre = len(differences), float(np.mean(differences))
    if count < 2 or centre == 0:
        return 1.0
    error = float(np.std(differences, ddof=1)) / math.sqrt(count)
    if error < 1e-9 * abs(centre):  # scores come in steps, so two equal differences may be luck
        return 0.0 if count > 2 else 1.0
    return float(2 * stats.t.sf(abs(centre) / error, count - 1))


def probability_of_improvement(values: Values, baseline: Values) -> Estimate:
    """That a run scores above a run of the baseline, with ties as halves.

    The interval holds each probability whose own Hanley-McNeil deviation would explain the estimate. Unlike a
    bootstrap's, it stays wide when every run of one arm beats every run of the other. Half a pair is allowed for
    the estimate's steps, without which three seeds would cover only 90%.
    """
    estimate = float((np.sign(np.subtract.outer(values, baseline)).mean() + 1) / 2)
    m, n = len(values), len(baseline)

    def excess(p: float) -> float:
        variance = p * (1 - p) * (1 + ((m + n) / 2 - 1) * ((1 - p) / (2 - p) + p / (1 + p))) / (m * n)
        return abs(estimate - p) - 0.5 / (m * n) - stats.norm.ppf((1 + LEVEL) / 2) * math.sqrt(variance)

    low, high = (optimize.brentq(excess, end, estimate) if excess(end) > 1e-9 else end for end in (0.0, 1.0))
    return Estimate(estimate, low, high)


def worst_tenth(values: Values, better: int) -> float:
    """The mean of the worst tenth, rounded up. `better` is 1 where higher is better, and -1 where lower is."""
    return float(better * np.sort(better * np.asarray(values))[: math.ceil(len(values) / 10)].mean())


def amount_to_reach(amounts: Values, values: Values, threshold: float, better: int) -> float | None:
    """Where the mean of a curve's last few points first reaches the threshold; one lucky point does not count."""
    window = min(_THRESHOLD_WINDOW, len(values))
    means = np.lib.stride_tricks.sliding_window_view(np.asarray(values, float), window).mean(axis=1)
    reached = np.flatnonzero(better * means >= better * threshold)
    return float(amounts[reached[0] + window - 1]) if len(reached) else None
