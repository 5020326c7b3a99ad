"""Training in rounds, with a state that is nothing but named tensors."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from anylane.common.compiled import Array


class Trainer(ABC):
    """A round depends only on its number and on the state, so a restored trainer goes on exactly as it would have."""

    rounds: int
    networks: nn.Module
    optimizers: Sequence[torch.optim.Optimizer]
    arrays: Mapping[str, Array] = {}
    """Other state, such as a world's, which is restored in place."""

    @abstractmethod
    def train_round(self, number: int) -> dict[str, float]:
        """Returns a point of the training curves, whose first entry is the amount of data so far."""

    @abstractmethod
    def result(self) -> nn.Module:
        """The trained part of the driver."""

    def state(self) -> dict[str, Tensor]:
        state = {f"networks/{name}": value for name, value in self.networks.state_dict().items()}
        for number, optimizer in enumerate(self.optimizers):
            for index, values in optimizer.state_dict()["state"].items():
                state |= {f"optimizer{number}/{index}/{name}": value for name, value in values.items()}
        return state | {f"arrays/{name}": _as_bytes(array) for name, array in self.arrays.items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self.networks.load_state_dict(_under("networks", state))
        for number, optimizer in enumerate(self.optimizers):
            saved = _under(f"optimizer{number}", state)
            # Copies, since matrix products round differently on memory that is aligned as a file happens to be
            saved = {name: value.clone() for name, value in saved.items()}
            moments = {int(index): _under(index, saved) for index in {name.partition("/")[0] for name in saved}}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
            # Files are contiguous, and fused optimizers silently assume that moments are laid out like their weights.
            for weight, values in optimizer.state.items():
                values |= {k: torch.empty_like(weight).copy_(v) for k, v in values.items() if v.shape == weight.shape}
        for name, array in self.arrays.items():
            _as_bytes(array).copy_(state[f"arrays/{name}"])


def _under(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.partition("/")[2]: value for name, value in state.items() if name.partition("/")[0] == prefix}


def _as_bytes(array: Array) -> Tensor:
    """A view, since tensors cannot hold records."""
    return torch.from_numpy(array.view(np.uint8))
