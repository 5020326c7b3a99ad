"""The metrics of Béres (2021), section 5.1.1, and those of a race."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from anylane.evaluation.rollout import Trajectory
from anylane.worlds import EPISODE_STEPS, RACE_STEPS

# An error is None where no step was survived, and so none was measured.
Metrics: TypeAlias = dict[str, float | None]


class Metric(NamedTuple):
    heading: str
    decimals: int
    better: int
    """1 where higher is better, -1 where lower is, and 0 where neither is."""
    bounds: tuple[float, float] = (0, math.inf)


_SIGNED = (-math.inf, math.inf)
LANE_METRICS = {
    "completion_pct": Metric("Completion (%)", 1, 1, (0, 100)),
    "episode_steps": Metric("Mean episode length (steps)", 0, 1, (0, EPISODE_STEPS)),
    "progress_speed_m_s": Metric("Progress along the lane (m/s)", 3, 1, _SIGNED),
    "parallel_speed_m_s": Metric("Speed parallel to the lane (m/s)", 3, 1),
    "speed_m_s": Metric("Speed (m/s)", 3, 1, _SIGNED),
    "offset_cm": Metric("Mean offset (cm)", 2, -1),
    "angle_deg": Metric("Mean angle (°)", 1, -1),
    "max_offset_cm": Metric("Largest offset (cm)", 1, -1),
    "max_angle_deg": Metric("Largest angle (°)", 1, -1),
    "median_offset_cm": Metric("Median signed offset (cm)", 2, 0, _SIGNED),
}
RACE_METRICS = {
    "score": Metric("Score", 1, 1, (-math.inf, 1000)),
    "score_deviation": Metric("Deviation of the score", 1, 0),
    "worst_score": Metric("Worst score", 1, 1, (-math.inf, 1000)),
    "tiles_pct": Metric("Tiles touched (%)", 1, 1, (0, 100)),
    "laps_pct": Metric("Laps finished (%)", 1, 1, (0, 100)),
    "race_steps": Metric("Mean episode length (steps)", 0, 0, (0, RACE_STEPS)),
}
METRICS = LANE_METRICS | RACE_METRICS


def measure(trajectories: Sequence[Trajectory], episode_steps: int) -> Metrics:
    """Means are over all the steps of all the episodes."""
    rows = [row for trajectory in trajectories for row in trajectory.rows]
    length = len(rows) / len(trajectories)
    metrics: Metrics = dict.fromkeys(LANE_METRICS) | {
        "completion_pct": 100 * length / episode_steps,
        "episode_steps": length,
    }
    if not rows:
        return metrics
    offset, angle, speed, reward = np.array(rows).T
    return metrics | {
        "progress_speed_m_s": reward.mean().item(),
        "parallel_speed_m_s": abs(speed * np.cos(angle)).mean().item(),
        "speed_m_s": speed.mean().item(),
        "offset_cm": 100 * abs(offset).mean().item(),
        "angle_deg": np.degrees(abs(angle).mean()).item(),
        "max_offset_cm": 100 * abs(offset).max().item(),
        "max_angle_deg": np.degrees(abs(angle).max()).item(),
        "median_offset_cm": 100 * np.median(offset).item(),
    }


def measure_race(trajectories: Sequence[Trajectory]) -> Metrics:
    scores, shares, steps = np.array([(each.score, each.completion, each.steps) for each in trajectories]).T
    figures = (scores.mean(), scores.std(), scores.min(), 100 * shares.mean(), 100 * np.mean(shares == 1), steps.mean())
    return dict(zip(RACE_METRICS, map(float, figures), strict=True))


def table_rows(columns: Sequence[Metrics]) -> list[list[str]]:
    """A heading and then a formatted value from each of `columns`, for each metric."""
    return [
        [heading, *("-" if metrics[name] is None else f"{metrics[name]:.{decimals}f}" for metrics in columns)]
        for name, (heading, decimals, *_) in METRICS.items()
        if name in columns[0]
    ]
