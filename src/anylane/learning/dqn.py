"""Deep Q-learning, with double Q-values. Stable-Baselines3's has neither those nor a replay that frames fit in."""

import copy

import numpy as np
import torch
from torch import nn
from torch.nn.functional import mse_loss

from anylane.common.compiled import Array
from anylane.learning.replay import Transitions


class Dqn(nn.Module):
    def __init__(self, network: nn.Module, device: torch.device) -> None:
        """`network` gives a value for each action."""
        super().__init__()
        self.network, self._device = network.to(device), device
        self.target = copy.deepcopy(network).requires_grad_(False)
        self.optimizer = torch.optim.Adam(network.parameters(), fused=True)

    @torch.no_grad()
    def act(self, observations: Array, chance: float, rng: np.random.Generator) -> Array:
        """The best actions, or with that chance any."""
        values = self.network(torch.from_numpy(observations).to(self._device)).cpu().numpy()
        count, actions = values.shape
        return np.where(rng.random(count) < chance, rng.integers(actions, size=count), values.argmax(axis=1))

    def update(self, batch: Transitions, learning_rate: float) -> float:
        """Returns the mean value of the actions that were taken."""
        observations, actions, returns, later, weights = (torch.from_numpy(each).to(self._device) for each in batch)
        with torch.no_grad():
            best = self.network(later).argmax(dim=1, keepdim=True)
            wanted = returns + weights * self.target(later).gather(1, best)[:, 0]
        values = self.network(observations).gather(1, actions[:, None])[:, 0]
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self.optimizer.zero_grad()
        mse_loss(values, wanted).backward()
        self.optimizer.step()
        return values.mean().item()

    def refresh_target(self) -> None:
        self.target.load_state_dict(self.network.state_dict())
