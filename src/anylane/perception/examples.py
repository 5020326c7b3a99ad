"""From a batch of scenes to the frames that a method learns from, with its augmentations."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from anylane.common.compiled import Array
from anylane.datasets.scenes import Batch
from anylane.learning.augmentation import random_convolution
from anylane.perception.methods import Method, View, rendering_of

_JITTER, _HUE_JITTER = 0.4, 0.05  # share of brightness, contrast and saturation; turns
_CROP_SIDES = (0.8, 1.0)


class Examples(NamedTuple):
    labels: Tensor
    frames: dict[View, Tensor]
    """In levels of 0 to 255."""


def make_examples(method: Method, batch: Batch, real: Array | None, device: torch.device) -> Examples:
    """Draws from torch's global generator."""
    frames = {view: as_view(view, batch.frames[rendering_of(view)], device) for view in method.views}
    if method.mixes_real and real is not None:
        simulated = frames[method.input]
        half = len(simulated) // 2
        drawn = torch.from_numpy(real[torch.randint(len(real), (half,)).numpy()]).to(device)
        frames[method.input] = jitter_colours(resized_crops(torch.cat([drawn, simulated[half:]])))
    return Examples(torch.from_numpy(batch.labels).to(device), frames)


def as_view(view: View, rendered: Array, device: torch.device) -> Tensor:
    frames = torch.as_tensor(rendered, device=device)
    return random_convolution(frames) if view == "augmented" else frames


def resized_crops(frames: Tensor) -> Tensor:
    planes = frames.float().permute(0, 3, 1, 2)
    sides = planes.new_empty(len(frames), 2).uniform_(*_CROP_SIDES)
    shifts = (1 - sides) * torch.empty_like(sides).uniform_(-1, 1)
    grid = affine_grid(torch.cat([sides.diag_embed(), shifts[..., None]], dim=2), [*planes.shape], align_corners=False)
    return grid_sample(planes, grid, padding_mode="border", align_corners=False).permute(0, 2, 3, 1)


def jitter_colours(frames: Tensor) -> Tensor:
    """Brightness, contrast, saturation and hue are all linear in a colour, so they make one matrix for each frame."""
    brightness, contrast, saturation = frames.new_empty(3, len(frames), 1, 1).uniform_(1 - _JITTER, 1 + _JITTER)
    turn = 2 * torch.pi * torch.empty_like(brightness).uniform_(-_HUE_JITTER, _HUE_JITTER)
    same, grey = torch.eye(3, device=frames.device), frames.new_full((3, 3), 1 / 3)
    across = (same.roll(1, 0) - same.roll(-1, 0)) / 3**0.5  # a quarter turn round the axis of greys
    matrix = brightness * contrast * (grey + saturation * (turn.cos() * (same - grey) + turn.sin() * across))
    pixels = frames.flatten(1, 2)
    lift = brightness * (1 - contrast) * pixels.mean(dim=(1, 2), keepdim=True)
    return torch.baddbmm(lift, pixels, matrix).clamp(0, 255).view(frames.shape)
