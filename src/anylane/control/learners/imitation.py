"""Fits a linear controller to another by least squares, on the states that either of them drives into."""

import torch
from torch import nn
from torch.nn.functional import pad

from anylane.control.controller import Controller
from anylane.control.learners.base import Learner, Weights
from anylane.control.tasks.base import Task

_RIDGE = 1e-3  # of each feature's mean square, since many are nearly alike


class LinearFit(Learner):
    """The teacher drives in the first round. After it half of the robots are the fit's, as in DAgger."""

    def __init__(self, task: Task, seed: int, teacher: Controller) -> None:
        super().__init__(task, seed, torch.device("cpu"))
        self._teacher = teacher

    def _build(self) -> None:
        size = self.task.history.feature_size + 2
        self._products = torch.zeros(size, size, dtype=torch.float64)  # of the features, a 1 and the teacher's steering
        self._gains = nn.Parameter(torch.zeros(size - 1, 1), requires_grad=False)
        self.networks, self.optimizers = nn.ParameterList([self._gains]), []

    def _rollout(self) -> int:
        return self.task.world.episode_steps

    @torch.no_grad()
    def _learn(self, number: int, seed: int) -> dict[str, float]:
        task, teacher, limit = self.task, self._teacher, self._teacher.limit
        is_student = torch.from_numpy(task.world.all[:, None] % 2 < min(number, 1))
        state = teacher.new_state(task.num_envs)
        task.reset()
        for _ in range(self.rollout):
            features = torch.from_numpy(task.observations)
            wanted, *state = teacher.steer(features, *state)
            inputs = pad(features, (0, 1), value=1)
            # Past the limit, a controller's output says nothing of how it steers.
            rows = torch.cat([inputs, wanted], dim=1)[wanted[:, 0].abs() <= limit].double()
            self._products += rows.T @ rows
            is_over = task.step(torch.where(is_student, inputs @ self._gains, wanted).clamp(-limit, limit).numpy())[2]
            state = [each * torch.from_numpy(~is_over[:, None]) for each in state]

        squares, moments, count = self._products[:-1, :-1], self._products[:-1, -1], self._products[-2, -2]
        gains = torch.linalg.solve(squares + (_RIDGE * squares.diag() + 1e-9).diag(), moments)
        self._gains.copy_(gains[:, None])
        errors = self._products[-1, -1] - 2 * gains @ moments + gains @ squares @ gains
        variation = self._products[-1, -1] - moments[-1] ** 2 / count
        return {"explained_pct": 100 * (1 - errors / variation.clamp(min=1e-9)).item()}

    def _weights(self) -> Weights:
        return {"gains": self._gains.T}
