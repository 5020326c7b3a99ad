"""Trains the encoder on the simulator's true labels."""

import math

import numpy as np
import torch
from torch.nn.functional import smooth_l1_loss

from anylane.learning.trainer import Trainer
from anylane.perception.encoder import Encoder
from anylane.perception.settings import PerceptionSettings
from anylane.randomization.settings import Layers
from anylane.randomization.streams import derive_seed
from anylane.worlds.duckie import estimate
from anylane.worlds.duckie.survey import Survey

_ROUND_BATCHES = 32
_WARM_UP, _COOL_DOWN = 0.03, 0.7  # shares of the training


class PerceptionTrainer(Trainer):
    def __init__(self, settings: PerceptionSettings, randomization: Layers, seed: int, device: torch.device) -> None:
        seed = derive_seed(seed, "perception")
        self._settings, self._device = settings, device
        self._survey = Survey(settings.batch, randomization, seed)
        self._batches = math.ceil(settings.frames / settings.batch)
        self.rounds = math.ceil(self._batches / _ROUND_BATCHES)
        torch.manual_seed(seed)
        self.networks = self._encoder = Encoder(settings).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimizers = [torch.optim.Adam(self._encoder.parameters(), betas=(0.9, 0.98), fused=True)]

    def train_round(self, number: int) -> dict[str, float]:
        batches = range(number * _ROUND_BATCHES, min((number + 1) * _ROUND_BATCHES, self._batches))
        # No frame is seen twice, so these training errors are held-out errors too.
        errors = (
            torch.stack([self._train_batch(batch) for batch in batches]).mean(dim=0).cpu().numpy() * estimate.SCALES
        )
        return {
            "frames": batches.stop * self._settings.batch,
            "offset_error_cm": 100 * errors[0].item(),
            "angle_error_deg": np.degrees(errors[1]).item(),
            "lookahead_error_cm": 100 * errors[2:].mean().item(),
        }

    def result(self) -> Encoder:
        return self._encoder

    def _train_batch(self, number: int) -> torch.Tensor:
        world, encoder, optimizer = self._survey.world, self._encoder, self.optimizers[0]
        labels = self._survey.scatter(number)[:, estimate.COLUMNS] / estimate.SCALES
        crops = world.render(world.all, "randomized", encoder.frame_size, encoder.top)
        estimates = encoder(torch.from_numpy(crops).to(self._device))
        truth = torch.from_numpy(labels).to(self._device)
        optimizer.zero_grad()
        # Nearly the absolute error, so that scenes which are truly ambiguous do not outweigh the rest
        smooth_l1_loss(estimates, truth, beta=0.03).backward()
        progress = (number + 0.5) / self._batches
        share = min(progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)
        optimizer.param_groups[0]["lr"] = share * self._settings.learning_rate
        optimizer.step()
        return (estimates.detach() - truth).abs().mean(dim=0)
