"""The metrics of Béres (2021), section 5.1.1, and those of a race and of a route through a town."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anylane.evaluation.rollout import Trajectory
from anylane.worlds import EPISODE_STEPS, RACE_STEPS, TOWN_STEPS

# An error is None where no step was survived, and so none was measured.
type Metrics = dict[str, float | None]


class Metric(NamedTuple):
    heading: str
    decimals: int
    better: int
    """1 where higher is better, -1 where lower is, and 0 where neither is."""
    bounds: tuple[float, float] = (0, math.inf)
    is_spread: bool = False
    """Among episodes, so that a single one has none."""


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
    "score_deviation": Metric("Deviation of the score", 1, -1, is_spread=True),
    "worst_score": Metric("Worst score", 1, 1, (-math.inf, 1000)),
    "tiles_pct": Metric("Tiles touched (%)", 1, 1, (0, 100)),
    "laps_pct": Metric("Laps finished (%)", 1, 1, (0, 100)),
    "race_steps": Metric("Mean episode length (steps)", 0, 0, (0, RACE_STEPS)),
}
TOWN_METRICS = {
    "mean_return": Metric("Return", 0, 1, _SIGNED),
    "return_deviation": Metric("Deviation of the return", 0, -1, is_spread=True),
    "unharmed_pct": Metric("Share without collision or lane exit (%)", 1, 1, (0, 100)),
    "collisions_pct": Metric("Collisions (%)", 1, -1, (0, 100)),
    "lane_exits_pct": Metric("Lane exits (%)", 1, -1, (0, 100)),
    "route_steps": Metric("Mean episode length (steps)", 0, 1, (0, TOWN_STEPS)),
    "speed_m_s": LANE_METRICS["speed_m_s"],
}
METRICS = LANE_METRICS | RACE_METRICS | TOWN_METRICS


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
    return {
        "score": scores.mean().item(),
        "score_deviation": scores.std().item(),
        "worst_score": scores.min().item(),
        "tiles_pct": 100 * shares.mean().item(),
        "laps_pct": 100 * np.mean(shares == 1).item(),
        "race_steps": steps.mean().item(),
    }


def measure_town(trajectories: Sequence[Trajectory]) -> Metrics:
    returns, steps = np.array([(each.score, each.steps) for each in trajectories]).T
    collided, left = (100 * np.mean([each.ending == end for each in trajectories]) for end in ("collision", "off_lane"))
    speeds = [row[2] for trajectory in trajectories for row in trajectory.rows] or [0]
    return {
        "mean_return": returns.mean().item(),
        "return_deviation": returns.std().item(),
        "unharmed_pct": float(max(100 - collided - left, 0)),
        "collisions_pct": float(collided),
        "lane_exits_pct": float(left),
        "route_steps": steps.mean().item(),
        "speed_m_s": np.mean(speeds).item(),
    }


def table_rows(columns: Sequence[Metrics]) -> list[list[str]]:
    """A heading and then a formatted value from each of `columns`, for each metric."""
    return [
        [heading, *("-" if metrics[name] is None else f"{metrics[name]:.{decimals}f}" for metrics in columns)]
        for name in columns[0]
        for heading, decimals, *_ in [METRICS[name]]
    ]
