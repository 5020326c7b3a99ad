"""What every encoder does."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from anylane.perception.examples import Examples
from anylane.perception.methods import METHODS
from anylane.perception.settings import PerceptionSettings

Measures = dict[str, Tensor]


class Encoder(nn.Module):
    size: int
    """Of the representation."""
    takes_state = False
    """Whether `with_state` completes its representation."""

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__()
        self.settings, self.method = settings, METHODS[settings.method]
        self.frame_size, self.top = settings.frame_size, settings.top

    def forward(self, crops: Tensor, temperature: float = 0) -> Tensor:
        """From frames without their `top` rows to representations. A `temperature` samples latents."""
        raise NotImplementedError

    def with_state(self, representations: Tensor, state: Tensor) -> Tensor:
        raise NotImplementedError("only the town world has a state beside its frames")

    def reader(self, frames: int) -> tuple[nn.Module, int]:
        """For a controller that learns from a stack of these pixels: a network, and the size of its output."""
        raise NotImplementedError("it gives no pixels")

    def calibrate(self, examples: Iterable[Examples]) -> None:
        """Measure the training set, before the first step."""

    def loss(self, examples: Examples) -> tuple[Tensor, Measures]:
        raise NotImplementedError("only the controller learns")

    def _inputs(self, examples: Examples) -> Tensor:
        """The inputs, then any invariance inputs. In one batch, they get the same batch statistics."""
        views = filter(None, (self.method.input, self.method.invariance))
        return torch.cat([examples.frames[view] for view in views])


def moments(batches: Iterable[Tensor]) -> tuple[Tensor, Tensor]:
    """Mean and variance over all rows."""
    count, total, squares = 0, torch.zeros(()), torch.zeros(())
    for batch in map(Tensor.double, batches):
        count, total, squares = count + len(batch), total + batch.sum(dim=0), squares + batch.square().sum(dim=0)
    return (total / count).float(), (squares / count - (total / count) ** 2).clamp(min=0).float()
