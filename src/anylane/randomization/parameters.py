"""The one declaration of a parameter, which sampling, files, `anylane list` and the docs all read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from anylane.common.errors import UserError
from anylane.randomization.distributions import Distribution

# `start` parameters set the task rather than the domain, so they are drawn under every randomization.
Group = Literal["visual", "dynamics", "start"]


@dataclass(frozen=True)
class Parameter:
    group: Group
    name: str
    unit: str
    nominal: float
    default: Distribution
    limits: tuple[float, float]
    """What the world can simulate. Ranges must lie inside, and normal draws are clipped to it."""
    meaning: str
    needs: Mapping[str, float] = field(default_factory=dict)
    """Values of other parameters under which this one has an effect, where their nominal values hide it."""
    is_optional: bool = False
    """Its group leaves it nominal, so that it varies only where it is named."""
    schemes: Mapping[str, Distribution] = field(default_factory=dict)
    """Its range in each of the world's named randomizations that varies it."""

    def __post_init__(self) -> None:
        self.check(self.default)

    def span(self, distribution: Distribution) -> tuple[float, float]:
        """The ends of what it draws, with the nominal value where that is drawn too."""
        ends = [*distribution.span, *[self.nominal] * (distribution.chance < 1)]
        return max(min(ends), self.limits[0]), min(max(ends), self.limits[1])

    def check(self, distribution: Distribution) -> None:
        low, high = self.limits
        for value in distribution.values[:1] if distribution.kind == "normal" else distribution.values:
            if not low <= value <= high:
                raise UserError(f"{value:g} is outside the limits, {low:g} to {high:g} {self.unit}".rstrip())
        if self.group == "start" and distribution.per == "step":
            raise UserError("a start parameter cannot be drawn each step")


def record_type(parameters: Sequence[Parameter]) -> np.dtype[np.void]:
    """A row of drawn values as a record, so that kernels can read them by name."""
    return np.dtype((np.record, [(parameter.name, np.float32) for parameter in parameters]), align=True)
