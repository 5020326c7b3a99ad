"""Variational autoencoders."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.functional import normalize

from anylane.perception.decoders import make_decoder
from anylane.perception.encoders.base import Encoder, Measures, moments
from anylane.perception.examples import Examples
from anylane.perception.layers import ConvNet, scale_pixels
from anylane.perception.losses import Gaussian, divergence, reconstruction_error
from anylane.perception.settings import PerceptionSettings

_LOG_DEVIATIONS = (-12, 4)  # far beyond what is useful, and short of an overflow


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
        mean, variance = moments(map(self.target, examples))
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
