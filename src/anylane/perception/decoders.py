"""What an autoencoder draws, and the layers that draw it."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, conv_transpose2d, interpolate, max_pool2d

from anylane.perception.layers import log_levels
from anylane.perception.settings import PerceptionSettings

_SURROUNDINGS = 16  # of these make up a frame's width


class Decoder(nn.Module):
    """From latents to pictures with brightnesses from 0 to 1."""

    size: tuple[int, int]

    def target(self, frames: Tensor, is_randomized: bool) -> Tensor:
        """What it should draw for these frames."""
        return frames / 255

    def start_at(self, colour: Tensor) -> None:
        """Equation 4.5. From grey, the first steps towards mostly black frames would kill the units."""
        *_, bias = self.parameters()
        bias.data.view(-1, 3).copy_(colour.logit(eps=1e-3))


class SketchDecoder(Decoder):
    """Dense layers that draw at half the size. On a CPU they learn faster than convolutions, and cost less."""

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__()
        height, width = settings.crop_size
        self.size, widths = (math.ceil(height / 2), math.ceil(width / 2)), (settings.latent, *settings.decoder)
        hidden = [layer for before, after in pairwise(widths) for layer in (nn.Linear(before, after), nn.SiLU())]
        self.layers = nn.Sequential(*hidden, nn.Linear(widths[-1], 3 * math.prod(self.size)))

    def forward(self, latents: Tensor) -> Tensor:
        return self.layers(latents).unflatten(1, (*self.size, 3)).float().sigmoid()

    def target(self, frames: Tensor, is_randomized: bool) -> Tensor:
        """Bright lines are thickened: far tape, which tells a T from a crossing, is too thin to be worth a code."""
        if not is_randomized:
            return _thicken(frames.permute(0, 3, 1, 2) / 255)
        # Only what is brighter than its surroundings, or colours, shadows and glare would take up all of the code
        logs = log_levels(frames).permute(0, 3, 1, 2)
        coarse = avg_pool2d(logs, math.ceil(logs.shape[3] / _SURROUNDINGS), ceil_mode=True)
        lines = _thicken((logs - interpolate(coarse, logs.shape[2:], mode="bilinear")).relu_())
        strength = lines.square().mean(dim=(1, 2, 3), keepdim=True).sqrt()
        return (lines / (2 * strength + 0.02)).tanh()


def _thicken(planes: Tensor) -> Tensor:
    return max_pool2d(planes, 3, 2, 1).permute(0, 2, 3, 1)


class UpConv(nn.Conv2d):
    """Nearest-neighbour doubling and then a 3 x 3 convolution.

    Neighbouring taps of the kernel meet copies of one pixel, so their sums make a transposed convolution of the
    original. It gives the same with 4/9 of the arithmetic, and never builds the doubled input.
    """

    sums: Tensor

    def __init__(self, before: int, after: int) -> None:
        super().__init__(before, after, 3, padding=1)
        self.register_buffer("sums", torch.tensor([[0, 0, 1], [0, 1, 1], [1, 1, 0], [1, 0, 0.0]]), persistent=False)

    def forward(self, small: Tensor) -> Tensor:
        return conv_transpose2d(small, (self.sums @ self.weight @ self.sums.T).transpose(0, 1), self.bias, 2, 1)


class ConvDecoder(Decoder):
    """Table 6 of Béres (2021)."""

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__()
        channels, self.size = settings.decoder, settings.crop_size
        self._start = (*(math.ceil(side / 2 ** len(channels)) for side in self.size), channels[0])
        self.spread = nn.Linear(settings.latent, math.prod(self._start))
        self.doublings = nn.ModuleList(UpConv(before, after) for before, after in pairwise((*channels, 3)))

    def forward(self, latents: Tensor) -> Tensor:
        maps = self.spread(latents).unflatten(1, self._start).permute(0, 3, 1, 2)
        for doubling in self.doublings:
            maps = doubling(maps.relu_())
        return maps.permute(0, 2, 3, 1)[:, : self.size[0], : self.size[1]].float().sigmoid()


def make_decoder(settings: PerceptionSettings) -> Decoder:
    return (SketchDecoder if settings.style == "tuned" else ConvDecoder)(settings)
