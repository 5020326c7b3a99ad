"""What a controller is shown of each frame."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from anylane.worlds import Family
from anylane.worlds.wheeled import columns, estimate


class Sight(NamedTuple):
    size: int
    labels: estimate.Labels | None = None
    reader: Callable[[int], tuple[nn.Module, int]] | None = None
    """For pixels: makes a network for a stack of so many frames, and gives the size of its output."""
    family: Family = "wheeled"
    augment: Callable[[Tensor], Tensor] | None = None
    """For pixels that are whole levels: changes the looks of stacks of them."""

    @property
    def is_bytes(self) -> bool:
        return self.augment is not None

    @classmethod
    def of(cls, labels: estimate.Labels) -> "Sight":
        return cls(len(estimate.LABELS[labels]), labels)

    @property
    def names(self) -> list[str]:
        if self.labels:
            return [columns.NAMES[column] for column in estimate.COLUMNS[estimate.LABELS[self.labels]]]
        return [f"latent {number}" for number in range(self.size)]
