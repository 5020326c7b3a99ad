"""The network that estimates the lane from one frame."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from anylane.perception.settings import PerceptionSettings
from anylane.worlds.duckie import estimate


class Encoder(nn.Module):
    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__()
        height, width = self.frame_size = settings.frame_size
        self.top = height // 3
        """Rows to crop, which show only the room."""
        layers: list[nn.Module] = []
        height -= self.top
        for index, (before, after) in enumerate(pairwise((3, *settings.channels))):
            kernel = 3 if index else 4
            layers += [nn.Conv2d(before, after, kernel, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
            height, width = ((side + 2 - kernel) // 2 + 1 for side in (height, width))
        layers.append(nn.Flatten())
        widths = (settings.channels[-1] * height * width, *settings.hidden)
        for before, after in pairwise(widths):
            layers += [nn.Linear(before, after), nn.SiLU()]
        self.layers = nn.Sequential(*layers, nn.Linear(widths[-1], estimate.SIZE))

    def forward(self, crops: Tensor) -> Tensor:
        """From cropped uint8 frames, channels last, to estimates in units of `estimate.SCALES`."""
        return self.layers(_discount_light(crops).permute(0, 3, 1, 2))


def _discount_light(crops: Tensor) -> Tensor:
    """In logarithms, the light's strength and colour are an offset on each channel, and the tone curve is a factor."""
    logs = torch.log(crops.float() + 6)
    # Row by row, which is several times faster than reducing or broadcasting over three interleaved channels
    means = logs.mean(dim=1, keepdim=True).mean(dim=2, keepdim=True).repeat(1, 1, logs.shape[2], 1)
    centred = logs - means
    deviation = torch.linalg.vector_norm(centred.flatten(1), dim=1) / centred[0].numel() ** 0.5
    return centred / (deviation.view(-1, 1, 1, 1) + 0.02)
