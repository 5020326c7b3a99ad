"""Encoders without weights, which hand on the pixels."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from anylane.learning.augmentation import random_convolution
from anylane.perception.encoders.base import Encoder
from anylane.perception.encoders.track import contrast
from anylane.perception.layers import ConvNet, Stacked, scale_pixels
from anylane.perception.readers import LEVELS, MIDDLE, NatureNet, PatchNet
from anylane.perception.settings import PerceptionSettings
from anylane.worlds.racing.estimate import GAUGES_LEFT, STRIP_TOP

_LUMA = (0.299, 0.587, 0.114)
_FAINT_STEP = 1.5  # levels at which an edge has half its strength
_STATE_RANGES, _GAUGES = ((-4, 4), (-1, 1), (4, 10), (0, 1)), (0, 1, 2, 2, 2, 2, 2, 3)  # the speed matters most


class CameraPixels(Encoder):
    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__(settings)
        self.size = 3 * math.prod(settings.crop_size)

    def forward(self, crops: Tensor, temperature: float = 0) -> Tensor:
        return scale_pixels(crops, self.settings).flatten(1)

    def reader(self, frames: int) -> tuple[nn.Module, int]:
        own = self.settings
        # Batch statistics would differ between acting and learning.
        return Stacked(ConvNet(own, own.latent, 3 * frames, may_norm=False), (frames, *own.crop_size, 3)), own.latent


class Pixels(Encoder):
    """As DQN keeps them: a byte for each pixel of each plane."""

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__(settings)
        side = self.frame_size[0]
        self._shape, self._rows = (side, side, settings.planes), side
        self.size = math.prod(self._shape)

    def forward(self, crops: Tensor, temperature: float = 0) -> Tensor:
        levels = crops.float()
        if self.method.is_grey:  # as one matrix, or ONNX Runtime multiplies pixel by pixel
            levels = (levels.flatten(0, 2) @ levels.new_tensor(_LUMA)[:, None]).unflatten(0, crops.shape[:3])
        return (self._tuned(levels) if self.settings.style == "tuned" else levels).round().flatten(1)

    def reader(self, frames: int) -> tuple[nn.Module, int]:
        own, shape = self.settings, (frames, *self._shape)
        network = PatchNet(own, shape) if own.style == "tuned" else NatureNet(shape)
        return network, network.outputs

    def augment(self, stacks: Tensor) -> Tensor:
        """One random convolution for all the frames of a stack. The instruments must stay readable."""
        frames = stacks.float().unflatten(1, (-1, *self._shape))
        ground = frames[:, :, : self._rows]
        ground = random_convolution(ground.flatten(1, 2)).view(ground.shape)
        return torch.cat([ground, frames[:, :, self._rows :]], dim=2).flatten(1)

    def _tuned(self, levels: Tensor) -> Tensor:
        return levels


class RacePixels(Pixels):
    """The tuned style stretches the ground's contrast, and hides the score, whose digits differ from Gymnasium's.

    It adds a plane of edges, in which a road as grey as the grass still shows by the shades of its tiles.
    """

    shown: Tensor

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__(settings)
        side = self.frame_size[0]
        self._rows, shown = int(STRIP_TOP * side), torch.arange(side) >= int(GAUGES_LEFT * side)
        self.register_buffer("shown", shown[:, None].float(), persistent=False)

    def _tuned(self, levels: Tensor) -> Tensor:
        ground, strip = MIDDLE + LEVELS * contrast(levels[:, : self._rows]), levels[:, self._rows :] * self.shown
        means = pad(levels.mean(dim=3), (1, 0, 1, 0), "replicate")
        steps = (means[:, 1:, 1:] - means[:, :-1, 1:]).abs() + (means[:, 1:, 1:] - means[:, 1:, :-1]).abs()
        edges = pad((steps / (steps + _FAINT_STEP))[:, : self._rows], (0, 0, 0, strip.shape[1]))
        return torch.cat([torch.cat([ground, strip], dim=1), MIDDLE + 2 * LEVELS * edges[..., None]], dim=3)


class TownPixels(Pixels):
    """The tuned style shows the state too, as a strip of instruments over the last rows, far behind the car."""

    takes_state = True
    lows: Tensor
    spans: Tensor

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__(settings)
        side = self.frame_size[0]
        self._rows = side - side // 8 * (settings.style == "tuned")
        low, high = torch.tensor(_STATE_RANGES).T
        self.register_buffer("lows", low, persistent=False)
        self.register_buffer("spans", high - low, persistent=False)

    def with_state(self, representations: Tensor, state: Tensor) -> Tensor:
        side, _, planes = self._shape
        levels = (255 * (state - self.lows) / self.spans).clamp(0, 255).round()
        strip = levels[
            :, [gauge for gauge in _GAUGES for _ in range(math.ceil(side / len(_GAUGES)) * planes)][: side * planes]
        ]
        return torch.cat([representations[:, : self._rows * side * planes], *[strip] * (side - self._rows)], dim=1)
