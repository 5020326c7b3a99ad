"""The labels of a lane, from the true state or from a frame."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from anylane.perception.encoders.base import Encoder, Measures, moments
from anylane.perception.examples import Examples
from anylane.perception.layers import ConvNet, scale_pixels
from anylane.perception.settings import PerceptionSettings
from anylane.worlds.wheeled import estimate

_MOST_IN_STATE = 1000  # more is a fault of the sensor, like a NaN, and would stay in a controller's memory
# Offset and angle together, in their scales. So far off the lane, a driver needs only a rough idea of the way back.
_HALF_WEIGHT_AT = 4.5


class LabelEncoder(Encoder):
    """Gives labels in units of `estimate.SCALES`. By itself it is an ideal sensor, and takes the state for a frame."""

    scales: Tensor

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__(settings)
        self.labels = estimate.LABELS[settings.labels]
        self.size = len(self.labels)
        self.register_buffer("scales", torch.from_numpy(estimate.SCALES[self.labels]), persistent=False)

    def forward(self, crops: Tensor, temperature: float = 0) -> Tensor:
        return self.true_labels(torch.where(crops.abs() < _MOST_IN_STATE, crops, 0))

    def true_labels(self, states: Tensor) -> Tensor:
        return states.T[estimate.COLUMNS[self.labels].tolist()].T / self.scales


class LaneEncoder(LabelEncoder):
    """Estimates the labels from a frame."""

    label_mean: Tensor
    label_deviation: Tensor

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__(settings)
        self._is_normalized, self.layers = self.method.loss == "squared", ConvNet(settings, self.size)
        self.register_buffer("label_mean", torch.zeros(self.size), persistent=self._is_normalized)
        self.register_buffer("label_deviation", torch.ones(self.size), persistent=self._is_normalized)

    def forward(self, crops: Tensor, temperature: float = 0) -> Tensor:
        return self.layers(scale_pixels(crops, self.settings)) * self.label_deviation + self.label_mean

    def calibrate(self, examples: Iterable[Examples]) -> None:
        if self._is_normalized:
            mean, variance = moments(self.true_labels(each.labels) for each in examples)
            self.label_mean.copy_(mean)
            self.label_deviation.copy_(variance.sqrt().clamp(min=1e-3))

    def loss(self, examples: Examples) -> tuple[Tensor, Measures]:
        truth = self.true_labels(examples.labels)
        estimates, *others = self(self._inputs(examples)).split(len(truth))
        if self._is_normalized:  # equations 4.1 and 4.2
            errors = ((each - estimates) / self.label_deviation for each in (truth, *others))
            loss = torch.stack([error.square().sum(dim=1).mean() for error in errors]).sum()
        else:  # nearly the absolute error, so that scenes which are truly ambiguous do not outweigh the rest
            weights = 1 / (1 + (truth[:, :2] / _HALF_WEIGHT_AT).square().sum(dim=1, keepdim=True))
            loss = (weights * smooth_l1_loss(estimates, truth, beta=0.15, reduction="none")).mean()
        measures = self._errors(estimates, truth)
        for other in others:
            measures |= {f"{self.method.invariance}_{name}": each for name, each in self._errors(other, truth).items()}
        return loss, measures

    def _errors(self, estimates: Tensor, truth: Tensor) -> Measures:
        errors = dict(zip(self.labels, (estimates.detach() - truth).abs().mean(dim=0) * self.scales, strict=True))
        measures = {"offset_error_cm": 100 * errors[0], "angle_error_deg": errors[1].rad2deg()}
        if points := [errors[point] for point in estimate.POINTS if point in errors]:
            measures["lookahead_error_cm"] = 100 * torch.stack(points).mean()
        return measures | ({"curvature_error_per_m": errors[estimate.BEND]} if estimate.BEND in errors else {})
