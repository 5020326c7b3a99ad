"""What the worlds of two-wheeled lane followers have in common."""

from abc import abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces

from anylane.common.compiled import Array
from anylane.common.errors import match_name
from anylane.randomization.settings import Layers
from anylane.worlds.base import World, named_labels
from anylane.worlds.spaces import check_actions
from anylane.worlds.wheeled import columns, motors, rules
from anylane.worlds.wheeled.drive import steering_to_duties

_ENDING_NAMES = np.array(rules.ENDINGS, object)


class WheeledWorld(World):
    rate, action_words = 30, "two finite duties"

    def __init__(
        self,
        num_envs: int,
        randomization: Layers,
        episode_steps: int,
        action: str,
        robot: np.dtype[Any],
        log_columns: int = motors.LOG_COLUMNS,
    ) -> None:
        super().__init__(num_envs, randomization, episode_steps)
        self._steers = match_name(action, ("steering", "wheels"), "action") == "steering"
        self.action_space = spaces.Box(-1, 1, (1 if self._steers else 2,), np.float32)
        self.observation_space = spaces.Box(-1000, 1000, (columns.LABELS,), np.float32)
        self.robots = np.zeros(num_envs, robot)
        self.labels = np.zeros((num_envs, columns.LABELS), np.float32)
        self.seen = np.zeros_like(self.labels)
        """The labels as they reach the driver: late, repeated or noisy."""
        self._logs = np.zeros((num_envs, motors.LOG_ROWS, log_columns))

    def observe(self, envs: Array) -> Array:
        return self.seen.take(envs, axis=0)

    def terminated(self) -> Array:
        return self.robots["ending"] != rules.RUNNING

    def truth(self) -> dict[str, Array]:
        robots = self.robots
        return {
            **named_labels(self.labels, columns.NAMES[: columns.FIRST_POINT]),
            "wheel_speeds": np.column_stack([robots["left_speed"], robots["right_speed"]]),
            "dt": robots["dt"].copy(),
            "ending": _ENDING_NAMES.take(robots["ending"]),
        }

    def fair_actions(self) -> Array:
        """Aim at a look-ahead point, and damp the turn."""
        forward, right = self.truth()["lookahead"][:, 2].T
        steering = (0.75 * np.arctan2(right, forward) + 0.1 * self.labels[:, columns.TURN_RATE])[:, None]
        return steering if self._steers else np.concatenate(steering_to_duties(steering), axis=1)

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"robots": self.robots, "labels": self.labels, "seen": self.seen, "logs": self._logs}

    def _checked(self, actions: object) -> Array:
        return check_actions(actions, self.num_envs, 1 if self._steers else 2)

    def _advance(self, envs: Array, actions: Array) -> Array:
        self.sampler.draw_step("dynamics", envs, self.keys, self.steps)
        self._move(envs, np.concatenate(steering_to_duties(actions), axis=1) if self._steers else actions)
        return self.robots["progress_speed"].copy()

    @abstractmethod
    def _move(self, envs: Array, duties: Array) -> None: ...
