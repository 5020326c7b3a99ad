"""Trains any encoder on any source of scenes."""

import math

import torch

from anylane.common.compiled import Array
from anylane.datasets.scenes import Scenes
from anylane.learning.soap import Soap
from anylane.learning.trainer import Trainer
from anylane.perception.encoders import Encoder, Measures, make_encoder
from anylane.perception.examples import Examples, make_examples
from anylane.perception.methods import rendering_of
from anylane.perception.settings import PerceptionSettings
from anylane.randomization.streams import derive_seed

_ROUND_BATCHES = 32
_WARM_UP, _COOL_DOWN = 0.03, 0.7  # shares of the training
_DECAY, _LONGEST_ROTATED = 0.1, 128  # for soap; rotating longer sides costs more than it gains
_CALIBRATION_SCENES = 4096  # of a stream without end


class PerceptionTrainer(Trainer):
    def __init__(
        self, settings: PerceptionSettings, scenes: Scenes, seed: int, device: torch.device, real: Array | None = None
    ) -> None:
        self._settings, self._scenes, self._seed, self._device, self._real = settings, scenes, seed, device, real
        self._batches = math.ceil(settings.frames / settings.batch)
        self.rounds = math.ceil(self._batches / _ROUND_BATCHES)
        torch.manual_seed(seed)
        self._encoder: Encoder = make_encoder(settings).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.networks, self.optimizers = self._encoder, [_optimizer(self._encoder, settings)]
        self._is_halved = settings.precision == "auto" and device.type == "cpu" and has_bfloat16()

    def train_round(self, number: int) -> dict[str, float]:
        torch.manual_seed(derive_seed(self._seed, f"round {number}"))
        if number == 0:
            count = min(self._scenes.count or _CALIBRATION_SCENES, self._settings.frames)
            self._encoder.calibrate(map(self._examples, range(math.ceil(count / self._settings.batch))))
        batches = range(number * _ROUND_BATCHES, min((number + 1) * _ROUND_BATCHES, self._batches))
        measures = [self.step(self._examples(batch), (batch + 0.5) / self._batches) for batch in batches]
        return {"frames": batches.stop * self._settings.batch, **average(measures)}

    def result(self) -> Encoder:
        return self._encoder

    def step(self, examples: Examples, progress: float) -> Measures:
        optimizer = self.optimizers[0]
        with torch.autocast("cpu", torch.bfloat16, self._is_halved):
            loss, measures = self._encoder.loss(examples)
        optimizer.zero_grad()
        loss.backward()
        if self._settings.style == "tuned":
            share = min(progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)
            optimizer.param_groups[0]["lr"] = share * self._settings.learning_rate
        optimizer.step()
        return measures

    def _examples(self, number: int) -> Examples:
        method = self._encoder.method
        batch = self._scenes.batch(number, dict.fromkeys(map(rendering_of, method.views)))
        return make_examples(method, batch, self._real, self._device)


def _optimizer(encoder: Encoder, settings: PerceptionSettings) -> torch.optim.Optimizer:
    if settings.optimizer == "soap":
        return Soap(encoder.parameters(), settings.learning_rate, _DECAY, _LONGEST_ROTATED)
    betas = 0.9, 0.98 if settings.style == "tuned" else 0.999
    return torch.optim.Adam(encoder.parameters(), settings.learning_rate, betas, fused=True)


def average(measures: list[Measures]) -> dict[str, float]:
    return {name: torch.stack([each[name] for each in measures]).mean().item() for name in measures[0]}


def has_bfloat16() -> bool:
    """In hardware. Emulated, it is slower than float32."""
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
