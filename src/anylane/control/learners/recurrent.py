"""PPO with an LSTM, from sb3-contrib."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from stable_baselines3.common.base_class import BaseAlgorithm

from anylane.control.learners.base import Weights, weights_of
from anylane.control.learners.on_policy import Ppo


class RecurrentPpo(Ppo):
    def _make_model(self, **common: Any) -> BaseAlgorithm:
        self._states = np.zeros((2, 2, 1, self.task.num_envs, self.settings.width), np.float32)
        self.arrays = {**self.arrays, "lstm": self._states}
        layers = self._layers() | {"lstm_hidden_size": self.settings.width}
        return RecurrentPPO("MlpLstmPolicy", policy_kwargs=layers, **self._updates(), **common)

    def _learn(self, number: int, seed: int) -> dict[str, float]:
        self.model._last_lstm_states = RNNStates(*map(tuple, torch.tensor(self._states, device=self.device)))
        figures = super()._learn(number, seed)
        self._states[:] = [[part.cpu().numpy() for part in each] for each in self.model._last_lstm_states]
        return figures

    def _weights(self) -> Weights:
        policy = self.model.policy
        cell = {f"cell.{name.removesuffix('_l0')}": weight for name, weight in policy.lstm_actor.state_dict().items()}
        return cell | weights_of(hidden=policy.mlp_extractor.policy_net, output=policy.action_net)
