"""The networks with which DQN reads flat stacks of frames. A `shape` is frames, height, width and channels."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from anylane.perception.layers import Stacked
from anylane.perception.settings import PerceptionSettings

MIDDLE, LEVELS = 128, 42
"""The byte that `PatchNet` takes for 0, and how many more make 1."""
_PATCH = 4
_NATURE = ((32, 8, 4), (64, 4, 2), (64, 3, 1))  # channels, kernel and stride


class PatchNet(nn.Module):
    """A dense layer reads each patch of 4 x 4, in a fraction of the time of a convolution over so few planes."""

    def __init__(self, settings: PerceptionSettings, shape: tuple[int, ...]) -> None:
        super().__init__()
        (frames, side, _, planes), self._shape, self.outputs = shape, shape, settings.latent
        self.patches = nn.Linear(frames * _PATCH**2 * planes, settings.channels[0])
        self.convolutions, side = nn.Sequential(), math.ceil(side / _PATCH)
        for before, after in pairwise(settings.channels):
            self.convolutions.extend([nn.Conv2d(before, after, 3, 2, 1), nn.ReLU(inplace=True)])
            side = math.ceil(side / 2)
        self.dense = nn.Sequential()
        for before, after in pairwise((settings.channels[-1] * side**2, *settings.hidden, settings.latent)):
            self.dense.extend([nn.Linear(before, after), nn.LayerNorm(after), nn.ReLU()])

    def forward(self, flat: Tensor) -> Tensor:
        frames = flat.unflatten(1, self._shape)
        if spare := -self._shape[1] % _PATCH:
            frames = pad(frames, (0, 0, 0, spare, 0, spare), value=MIDDLE)
        tiles = frames.unflatten(3, (-1, _PATCH)).unflatten(2, (-1, _PATCH)).permute(0, 2, 4, 1, 3, 5, 6)
        levels = tiles.reshape(-1, self.patches.in_features).to(torch.float32, copy=True).sub_(MIDDLE).mul_(1 / LEVELS)
        features = self.patches(levels).relu_().unflatten(0, tiles.shape[:3]).permute(0, 3, 1, 2)
        return self.dense(self.convolutions(features).permute(0, 2, 3, 1).flatten(1))


class NatureNet(Stacked):
    """Of Mnih and others (2015)."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        layers, planes, side = nn.Sequential(_AsPlanes()), shape[0] * shape[3], shape[1]
        for channels, kernel, stride in _NATURE:
            layers.extend([nn.Conv2d(planes, channels, kernel, stride), nn.ReLU(inplace=True)])
            planes, side = channels, (side - kernel) // stride + 1
        super().__init__(layers.append(nn.Flatten()), shape)
        self.outputs = planes * side * side


class _AsPlanes(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        return pixels.float().permute(0, 3, 1, 2) * (1 / 255)
