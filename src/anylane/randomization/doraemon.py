"""DORAEMON (Tiboni and others, 2024): the Beta distributions of most entropy under which enough episodes succeed."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaincinv, betaln, digamma, softmax

from anylane.common.compiled import Array
from anylane.randomization.adaptive import AdaptiveSampler
from anylane.randomization.settings import Randomization

_EPISODES = 400  # between updates
_MOST_KL = 0.03  # nats for each parameter in one update
_CONCENTRATION = 200  # at the start: Beta(100, 100), moved to the nominal value
_SHOWN = np.array([[0.01], [0.99]])  # the quantiles that stand for a range


class Doraemon(AdaptiveSampler):
    """A distribution is an array of two rows: each parameter's alpha and beta."""

    def __init__(self, randomization: Randomization, num_envs: int, target: float) -> None:
        super().__init__(randomization, num_envs, target)
        self.shapes = 1 + (_CONCENTRATION - 2) * np.array([self.origin, 1 - self.origin])
        # An episode is the logs of its shares and their complements, its log density when drawn, and its outcome.
        self._running = np.zeros((num_envs, self.shapes.size + 2))
        self._ended, self._count = np.zeros((_EPISODES, self.shapes.size + 2)), np.zeros(1, np.int64)

    def arrays(self) -> dict[str, Array]:
        own = {"shapes": self.shapes, "running": self._running, "ended": self._ended, "count": self._count}
        return super().arrays() | own

    def report(self, envs: Array, succeeded: Array) -> None:
        self._running[envs, -1] = succeeded
        for env in envs:
            self._ended[self._count[0]] = self._running[env]
            self._count[0] = (self._count[0] + 1) % _EPISODES
            if not self._count[0]:
                self._update()

    def _update(self) -> None:
        logs, drawn_density, outcomes = self._ended[:, :-2], self._ended[:, -2], self._ended[:, -1]

        def shapes(point: Array) -> Array:
            return np.exp(point).reshape(2, -1)

        def surplus(point: Array) -> float:
            """Of success over the target, from episodes that were drawn otherwise."""
            return softmax(_log_density(shapes(point), logs) - drawn_density) @ outcomes - self._target

        def room(point: Array) -> float:
            return _MOST_KL * len(self.origin) - divergence(shapes(point), self.shapes)

        start = np.log(self.shapes).ravel()
        is_feasible = surplus(start) >= 0
        limits = [room, surplus] if is_feasible else [room]
        found = minimize(
            # The entropy is minus the divergence from the uniform distribution.
            lambda point: divergence(shapes(point), np.ones_like(self.shapes)) if is_feasible else -surplus(point),
            start,
            method="SLSQP",
            bounds=[(0, np.log(_CONCENTRATION))] * len(start),
            constraints=[{"type": "ineq", "fun": limit} for limit in limits],
            options={"maxiter": 30, "ftol": 1e-4},
        )
        if all(limit(found.x) > -0.01 for limit in limits):
            self.shapes[:] = shapes(found.x)

    def _draw_shares(self, envs: Array, chances: Array) -> Array:
        shares = betaincinv(*self.shapes, chances[:, :-1]).clip(1e-9, 1 - 1e-9)
        logs = np.log(np.hstack([shares, 1 - shares]))
        self._running[envs, :-2], self._running[envs, -2] = logs, _log_density(self.shapes, logs)
        return shares

    def _shares_in_force(self) -> Array:
        return betaincinv(*self.shapes, _SHOWN)


def _log_density(shapes: Array, logs: Array) -> Array:
    return logs @ (shapes - 1).ravel() - betaln(*shapes).sum()


def divergence(of: Array, against: Array) -> float:
    """KL(of ‖ against), over all the parameters."""
    mean_logs = digamma(of) - digamma(of.sum(axis=0))
    return ((of - against) * mean_logs).sum() + (betaln(*against) - betaln(*of)).sum()
