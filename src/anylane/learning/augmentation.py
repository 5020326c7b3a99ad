"""Changes to frames that a driver should see through."""

import torch
from torch import Tensor
from torch.nn.functional import conv2d, pad


def random_convolution(frames: Tensor) -> Tensor:
    """A 3 x 3 kernel of its own for each frame, whose result is stretched over all levels."""
    count, height, width, channels = frames.shape
    planes = pad(frames.float().permute(0, 3, 1, 2).reshape(1, -1, height, width), (1, 1, 1, 1), "replicate")
    kernels = torch.randn(channels * count, channels, 3, 3, device=frames.device)
    mixed = conv2d(planes, kernels, groups=count).view(count, -1)
    low, high = mixed.amin(dim=1, keepdim=True), mixed.amax(dim=1, keepdim=True)
    stretched = (mixed - low) / (high - low).clamp(min=1e-3) * 255
    return stretched.view(count, channels, height, width).permute(0, 2, 3, 1).contiguous()
