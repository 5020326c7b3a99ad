"""The convolutional layers of the encoders and of the decoder."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, conv_transpose2d, interpolate

from anylane.perception.settings import PerceptionSettings

_LIGHT_CELLS = (4, 4)


def scale_pixels(crops: Tensor, settings: PerceptionSettings) -> Tensor:
    """From levels of 0 to 255 to a network's input. Frames are [batch, height, width, channel] throughout."""
    if settings.style == "thesis":
        return crops.float() / 255
    # In logarithms, the light's strength and colour are an offset on each channel, and the tone curve is a factor.
    logs = torch.log(crops.float() + 6)
    # Row by row, which is several times faster than reducing or broadcasting over three interleaved channels
    means = logs.mean(dim=1, keepdim=True).mean(dim=2, keepdim=True).repeat(1, 1, logs.shape[2], 1)
    centred = logs - means
    deviation = torch.linalg.vector_norm(centred.flatten(1), dim=1) / centred[0].numel() ** 0.5
    return centred / (deviation.view(-1, 1, 1, 1) + 0.02)


def local_contrast(crops: Tensor) -> Tensor:
    """Frames without their lighting, from 0 to 1. Shadows and glare would take up all of an autoencoder's code."""
    logs = torch.log(crops.float() + 6).permute(0, 3, 1, 2)
    coarse = adaptive_avg_pool2d(logs, _LIGHT_CELLS)
    detail = logs - interpolate(coarse, logs.shape[2:], mode="bilinear")
    deviation = torch.linalg.vector_norm(detail, dim=(1, 2, 3), keepdim=True) / detail[0].numel() ** 0.5
    return (detail / (deviation + 0.02)).sigmoid().permute(0, 2, 3, 1)


class ConvNet(nn.Sequential):
    """In the thesis's style, table 5 of Béres (2021)."""

    def __init__(self, settings: PerceptionSettings, outputs: int, frames: int = 1, may_norm: bool = True) -> None:
        is_tuned, (height, width) = settings.style == "tuned", settings.crop_size
        layers: list[nn.Module] = []
        for index, (before, after) in enumerate(pairwise((3 * frames, *settings.channels))):
            kernel, norm = 4 if is_tuned and not index else 3, [nn.BatchNorm2d(after)] * (is_tuned and may_norm)
            layers += [nn.Conv2d(before, after, kernel, 2, 1, bias=not norm), *norm, nn.ReLU(inplace=True)]
            height, width = ((side + 2 - kernel) // 2 + 1 for side in (height, width))
        layers.append(nn.Flatten())
        widths = (settings.channels[-1] * height * width, *settings.hidden)
        for before, after in pairwise(widths):
            layers += [nn.Linear(before, after), nn.SiLU()]
        super().__init__(*layers, nn.Linear(widths[-1], outputs))

    def forward(self, pixels: Tensor) -> Tensor:
        return super().forward(pixels.permute(0, 3, 1, 2)).float()


class StackedConvNet(nn.Module):
    """For a controller that learns from pixels. Batch statistics would differ between PPO's acting and learning."""

    def __init__(self, settings: PerceptionSettings, frames: int) -> None:
        super().__init__()
        self._shape, self.layers = (frames, *settings.crop_size, 3), ConvNet(settings, settings.latent, frames, False)

    def forward(self, flat: Tensor) -> Tensor:
        return self.layers(flat.unflatten(1, self._shape).permute(0, 2, 3, 1, 4).flatten(3))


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


class Decoder(nn.Module):
    """Table 6 of Béres (2021)."""

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__()
        channels, self._size = settings.decoder_channels, settings.crop_size
        self._start = (*(math.ceil(side / 2 ** len(channels)) for side in self._size), channels[0])
        self.spread = nn.Linear(settings.latent, math.prod(self._start))
        self.doublings = nn.ModuleList(UpConv(before, after) for before, after in pairwise((*channels, 3)))

    def forward(self, latents: Tensor) -> Tensor:
        """Brightnesses from 0 to 1."""
        maps = self.spread(latents).unflatten(1, self._start).permute(0, 3, 1, 2)
        for doubling in self.doublings:
            maps = doubling(maps.relu_())
        return maps.permute(0, 2, 3, 1)[:, : self._size[0], : self._size[1]].float().sigmoid()

    def start_at(self, colour: Tensor) -> None:
        """Equation 4.5. From grey, the first steps towards mostly black frames would kill the units."""
        self.doublings[-1].get_parameter("bias").data.copy_(colour.logit(eps=1e-3))
