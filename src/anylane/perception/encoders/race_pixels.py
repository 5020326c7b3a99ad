"""Frames of the Racing world as DQN keeps them: a byte for each pixel, or three in colour."""

import math

import torch
from torch import Tensor, nn

from anylane.learning.augmentation import random_convolution
from anylane.perception.encoders.base import Encoder
from anylane.perception.encoders.track import contrast
from anylane.perception.layers import ConvNet, Stacked
from anylane.perception.settings import PerceptionSettings
from anylane.worlds.racing.estimate import GAUGES_LEFT, STRIP_TOP

_LUMA = (0.299, 0.587, 0.114)
_MIDDLE, _LEVELS = 128, 42  # a contrast as a byte
_NATURE = ((32, 8, 4), (64, 4, 2), (64, 3, 1))  # channels, kernel and stride; Mnih and others (2015)


class RacePixels(Encoder):
    """The tuned style stretches the ground's contrast, and hides the score, whose digits differ from Gymnasium's."""

    shown: Tensor

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__(settings)
        side, self._is_grey = self.frame_size[0], settings.planes == 1
        self._shape, self._rows = (side, side, settings.planes), int(STRIP_TOP * side)
        self.size = math.prod(self._shape)
        self.register_buffer(
            "shown", (torch.arange(side) >= int(GAUGES_LEFT * side))[:, None].float(), persistent=False
        )

    def forward(self, crops: Tensor, temperature: float = 0) -> Tensor:
        levels = crops.float()
        if self._is_grey:
            levels = (levels @ levels.new_tensor(_LUMA))[..., None]
        if self.settings.style == "tuned":
            ground, strip = _MIDDLE + _LEVELS * contrast(levels[:, : self._rows]), levels[:, self._rows :] * self.shown
            levels = torch.cat([ground, strip], dim=1)
        return levels.round().flatten(1)

    def reader(self, frames: int) -> tuple[nn.Module, int]:
        own, planes = self.settings, frames * self._shape[2]
        if own.style == "tuned":
            layers = nn.Sequential(_Scaled(_MIDDLE, _LEVELS), ConvNet(own, own.latent, planes, may_norm=False))
            return Stacked(layers, (frames, *self._shape)), own.latent
        nature = _Nature(planes, self._shape[0])
        return Stacked(nn.Sequential(_Scaled(0, 255), nature), (frames, *self._shape)), nature.outputs

    def augment(self, stacks: Tensor) -> Tensor:
        """One random convolution for all the frames of a stack. The instruments must stay readable."""
        frames = stacks.float().unflatten(1, (-1, *self._shape))
        ground = frames[:, :, : self._rows]
        ground = random_convolution(ground.flatten(1, 2)).view(ground.shape)
        return torch.cat([ground, frames[:, :, self._rows :]], dim=2).flatten(1)


class _Scaled(nn.Module):
    def __init__(self, middle: float, levels: float) -> None:
        super().__init__()
        self._middle, self._levels = middle, levels

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.float() - self._middle) * (1 / self._levels)


class _Nature(nn.Sequential):
    def __init__(self, planes: int, side: int) -> None:
        layers: list[nn.Module] = []
        for channels, kernel, stride in _NATURE:
            layers += [nn.Conv2d(planes, channels, kernel, stride), nn.ReLU(inplace=True)]
            planes, side = channels, (side - kernel) // stride + 1
        super().__init__(*layers, nn.Flatten())
        self.outputs = planes * side * side

    def forward(self, pixels: Tensor) -> Tensor:
        return super().forward(pixels.permute(0, 3, 1, 2))
