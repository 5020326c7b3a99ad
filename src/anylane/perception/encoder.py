"""What turns a frame into the numbers that a controller steers by: one class for each kind of loss."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, smooth_l1_loss

from anylane.perception.decoders import make_decoder
from anylane.perception.examples import Examples
from anylane.perception.layers import ConvNet, scale_pixels
from anylane.perception.losses import Gaussian, divergence, reconstruction_error
from anylane.perception.methods import METHODS
from anylane.perception.settings import PerceptionSettings
from anylane.worlds.wheeled import estimate

Measures = dict[str, Tensor]
_MOST_IN_STATE = 1000  # more is a fault of the sensor, like a NaN, and would stay in a controller's memory
_LOG_DEVIATIONS = (-12, 4)  # far beyond what is useful, and short of an overflow


class Encoder(nn.Module):
    """By itself it has no weights, and hands on the pixels."""

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__()
        self.settings, self.method = settings, METHODS[settings.method]
        self.frame_size, self.top = settings.frame_size, settings.top
        self.size = 3 * math.prod(settings.crop_size)
        """Of the representation."""

    def forward(self, crops: Tensor, temperature: float = 0) -> Tensor:
        """From frames without their `top` rows to representations. A `temperature` samples latents."""
        return scale_pixels(crops, self.settings).flatten(1)

    def calibrate(self, examples: Iterable[Examples]) -> None:
        """Measure the training set, before the first step."""

    def loss(self, examples: Examples) -> tuple[Tensor, Measures]:
        raise NotImplementedError("only the controller learns")

    def _inputs(self, examples: Examples) -> Tensor:
        """The inputs, then any invariance inputs. In one batch, they get the same batch statistics."""
        views = filter(None, (self.method.input, self.method.invariance))
        return torch.cat([examples.frames[view] for view in views])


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
            mean, variance = _moments(self.true_labels(each.labels) for each in examples)
            self.label_mean.copy_(mean)
            self.label_deviation.copy_(variance.sqrt().clamp(min=1e-3))

    def loss(self, examples: Examples) -> tuple[Tensor, Measures]:
        truth = self.true_labels(examples.labels)
        estimates, *others = self(self._inputs(examples)).split(len(truth))
        if self._is_normalized:  # equations 4.1 and 4.2
            errors = ((each - estimates) / self.label_deviation for each in (truth, *others))
            loss = torch.stack([error.square().sum(dim=1).mean() for error in errors]).sum()
        else:  # nearly the absolute error, so that scenes which are truly ambiguous do not outweigh the rest
            loss = smooth_l1_loss(estimates, truth, beta=0.03)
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


class Autoencoder(Encoder):
    """Its representation is the latent's direction."""

    variance_frame: Tensor

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__(settings)
        self.size = settings.latent
        self.layers, self.decoder = ConvNet(settings, 2 * self.size), make_decoder(settings)
        self.register_buffer("variance_frame", torch.ones(*self.decoder.size, 3))

    def forward(self, crops: Tensor, temperature: float = 0) -> Tensor:
        posterior = self.posterior(crops)
        return normalize(posterior.sample(temperature) if temperature else posterior.mean)

    def posterior(self, crops: Tensor) -> Gaussian:
        mean, log_deviation = self.layers(scale_pixels(crops, self.settings)).chunk(2, dim=1)
        return Gaussian(mean, log_deviation.clamp(*_LOG_DEVIATIONS))

    def calibrate(self, examples: Iterable[Examples]) -> None:
        mean, variance = _moments(map(self.target, examples))
        self.variance_frame.copy_(variance)
        self.decoder.start_at(mean.mean(dim=(0, 1)))

    def loss(self, examples: Examples) -> tuple[Tensor, Measures]:
        target = self.target(examples)
        halves = (each.split(len(target)) for each in self.posterior(self._inputs(examples)))
        posterior, *others = map(Gaussian, *halves)
        terms = {
            "squared_error_nats": reconstruction_error(self.decoder(posterior.sample()), target, self.variance_frame),
            "kl_nats": divergence(posterior),
        }
        if others:
            terms["invariance_kl_nats"] = divergence(others[0], posterior)
        means = {name: term.mean() for name, term in terms.items()}
        loss = torch.stack([means[name] * term[0].numel() for name, term in terms.items()]).sum()
        return loss, {name: mean.detach() for name, mean in means.items()}

    def target(self, examples: Examples) -> Tensor:
        assert self.method.target
        return self.decoder.target(examples.frames[self.method.target], self.method.target == "randomized")


def make_encoder(settings: PerceptionSettings) -> Encoder:
    method = METHODS[settings.method]
    if method.gives_labels:
        return (LaneEncoder if method.is_supervised else LabelEncoder)(settings)
    return (Autoencoder if method.target else Encoder)(settings)


def _moments(batches: Iterable[Tensor]) -> tuple[Tensor, Tensor]:
    """Mean and variance over all rows."""
    count, total, squares = 0, torch.zeros(()), torch.zeros(())
    for batch in map(Tensor.double, batches):
        count, total, squares = count + len(batch), total + batch.sum(dim=0), squares + batch.square().sum(dim=0)
    return (total / count).float(), (squares / count - (total / count) ** 2).clamp(min=0).float()
