"""Controllers with a few gains: PID, pure pursuit, and a linear one."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from anylane.control.controller import Controller
from anylane.control.settings import ControlSettings
from anylane.control.sight import Sight
from anylane.worlds.wheeled.columns import LOOKAHEAD
from anylane.worlds.wheeled.drive import HALF_WHEEL_DISTANCE


class Law(Controller):
    """`gains` has one row, or while they are being tuned, a row for each robot."""

    first_guess: ClassVar[dict[str, float]]

    def __init__(self, settings: ControlSettings, sight: Sight) -> None:
        super().__init__(settings, sight)
        self._sight = sight
        self.gains = nn.Parameter(self.gains_at(torch.zeros(1, len(self.names()))), requires_grad=False)

    def names(self) -> list[str]:
        return list(self.first_guess)

    def gains_at(self, points: Tensor) -> Tensor:
        """From the space that is searched, where 0 is the first guess and 1 is a large change."""
        return torch.tensor(list(self.first_guess.values())) * points.exp()

    def named_gains(self) -> dict[str, float]:
        return dict(zip(self.names(), self.gains[0].tolist(), strict=True))


class Pid(Law):
    """On the offset, whose derivative along the lane is the angle. It also damps the angle, and leads by curvature."""

    first_guess: ClassVar = {"offset": 4, "offset integral": 1, "angle": 1, "angle rate": 0.15, "curvature": 0.06}

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        return (-(self.gains * features[:, : len(self.first_guess)]).sum(dim=1, keepdim=True),)


class Pursuit(Law):
    """Steers for the arc through a point of the lane. Without damping, the motors' delay would make it weave."""

    first_guess: ClassVar = {"distance": 0.25, "steering": 1, "angle rate": 0.1}

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        distance, strength, damping = self.gains.chunk(3, dim=1)
        along, points = features.new_tensor(LOOKAHEAD), features[:, -len(LOOKAHEAD) :]
        distance = distance.clamp(LOOKAHEAD[0], LOOKAHEAD[-1])
        passed = ((distance - along[:-1]) / along.diff()).clamp(0, 1)
        right = points[:, :1] + (passed * points.diff(dim=1)).sum(dim=1, keepdim=True)
        return (strength * HALF_WHEEL_DISTANCE * 2 * right / distance**2 - damping * features[:, 3:4],)


class Linear(Law):
    """In its history's features."""

    def names(self) -> list[str]:
        return [*self.history.names(self._sight.names), "constant"]

    def gains_at(self, points: Tensor) -> Tensor:
        return 0.15 * points

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        return ((self.gains[:, :-1] * features).sum(dim=1, keepdim=True) + self.gains[:, -1:],)
