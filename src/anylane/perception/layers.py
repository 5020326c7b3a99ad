"""The convolutional layers of the encoders."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from anylane.perception.settings import PerceptionSettings


def log_levels(crops: Tensor) -> Tensor:
    """In logarithms, the light's strength and colour are an offset on each channel, and the tone curve is a factor."""
    return crops.to(torch.float32, copy=True).add_(6).log_()


def scale_pixels(crops: Tensor, settings: PerceptionSettings) -> Tensor:
    """From levels of 0 to 255 to a network's input. Frames are [batch, height, width, channel] throughout."""
    if settings.style == "thesis":
        return crops.float() / 255
    logs = log_levels(crops)
    # Row by row, which is several times faster than reducing or broadcasting over three interleaved channels
    means = logs.mean(dim=1, keepdim=True).mean(dim=2, keepdim=True).repeat(1, 1, logs.shape[2], 1)
    centred = logs.sub_(means)
    deviation = torch.linalg.vector_norm(centred.flatten(1), dim=1) / centred[0].numel() ** 0.5
    return centred.div_(deviation.view(-1, 1, 1, 1) + 0.02)


class ConvNet(nn.Sequential):
    """In the thesis's style, table 5 of Béres (2021)."""

    def __init__(
        self,
        settings: PerceptionSettings,
        outputs: int,
        planes: int = 3,
        may_norm: bool = True,
        size: tuple[int, int] | None = None,
    ) -> None:
        """`size` is the input's, where that is not the crop's."""
        is_tuned, (height, width) = settings.style == "tuned", size or settings.crop_size
        layers: list[nn.Module] = []
        for index, (before, after) in enumerate(pairwise((planes, *settings.channels))):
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


class Stacked(nn.Module):
    """Hands a network flattened frames as the planes of one picture."""

    def __init__(self, layers: nn.Module, shape: tuple[int, ...]) -> None:
        """`shape` is frames, height, width and channels."""
        super().__init__()
        self._shape, self.layers = shape, layers

    def forward(self, flat: Tensor) -> Tensor:
        return self.layers(flat.unflatten(1, self._shape).permute(0, 2, 3, 1, 4).flatten(3))
