"""The metrics of Béres (2021), section 5.1.1."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from anylane.evaluation.rollout import Trajectory

# An error is None where no step was survived, and so none was measured.
Metrics: TypeAlias = dict[str, float | None]

# name: (heading, decimals)
LABELS = {
    "completion_pct": ("Completion (%)", 1),
    "episode_steps": ("Mean episode length (steps)", 0),
    "progress_speed_m_s": ("Progress along the lane (m/s)", 3),
    "parallel_speed_m_s": ("Speed parallel to the lane (m/s)", 3),
    "speed_m_s": ("Speed (m/s)", 3),
    "offset_cm": ("Mean offset (cm)", 2),
    "angle_deg": ("Mean angle (°)", 1),
    "max_offset_cm": ("Largest offset (cm)", 1),
    "max_angle_deg": ("Largest angle (°)", 1),
    "median_offset_cm": ("Median signed offset (cm)", 2),
}


def measure(trajectories: Sequence[Trajectory], episode_steps: int) -> Metrics:
    """Means are over all the steps of all the episodes."""
    rows = [row for trajectory in trajectories for row in trajectory.rows]
    length = len(rows) / len(trajectories)
    metrics: Metrics = dict.fromkeys(LABELS) | {"completion_pct": 100 * length / episode_steps, "episode_steps": length}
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


def table_rows(columns: Sequence[Metrics]) -> list[list[str]]:
    """A heading and then a formatted value from each of `columns`, for each metric."""
    return [
        [heading, *("-" if metrics[name] is None else f"{metrics[name]:.{decimals}f}" for metrics in columns)]
        for name, (heading, decimals) in LABELS.items()
    ]
