"""Deep Q-learning. Stable-Baselines3's has neither double Q-values nor a replay that frames fit in."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from anylane.common.compiled import Array
from anylane.learning.replay import Transitions
from anylane.learning.soap import Soap


class Dqn(nn.Module):
    def __init__(
        self,
        network: nn.Module,
        device: torch.device,
        is_double: bool = True,
        augment: Callable[[Tensor], Tensor] | None = None,
        has_soap: bool = False,
    ) -> None:
        """`network` gives a value for each action.

        With `augment` it is SVEA (Hansen and others, 2021): an observation and its changed copy both learn the target
        that unchanged observations give.
        """
        super().__init__()
        self.network, self._device, self._is_double, self._augment = network.to(device), device, is_double, augment
        self.target = copy.deepcopy(network).requires_grad_(False)
        self.optimizer = Soap(network.parameters()) if has_soap else torch.optim.Adam(network.parameters(), fused=True)

    @torch.no_grad()
    def values(self, observations: Array) -> Array:
        return self.network(torch.from_numpy(observations).to(self._device)).cpu().numpy()

    def act(self, observations: Array, chance: float, rng: np.random.Generator) -> tuple[Array, Array]:
        """The best actions, or with that chance any, and their values."""
        values = self.values(observations)
        count, choices = values.shape
        actions = np.where(rng.random(count) < chance, rng.integers(choices, size=count), values.argmax(axis=1))
        return actions, values[np.arange(count), actions]

    def update(self, batch: Transitions, learning_rate: float) -> None:
        observations, actions, returns, later, weights = (torch.from_numpy(each).to(self._device) for each in batch)
        with torch.no_grad():
            later_values = self.target(later)
            best = (self.network(later) if self._is_double else later_values).argmax(dim=1, keepdim=True)
            wanted = returns + weights * later_values.gather(1, best)[:, 0]
        if self._augment:
            observations = torch.cat([observations.float(), self._augment(observations)])
            actions, wanted = actions.repeat(2), wanted.repeat(2)
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self.optimizer.zero_grad()
        mse_loss(self.network(observations).gather(1, actions[:, None])[:, 0], wanted).backward()
        self.optimizer.step()

    def refresh_target(self) -> None:
        self.target.load_state_dict(self.network.state_dict())
