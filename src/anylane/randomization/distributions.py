"""How a parameter varies, and the short forms in which users write that."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, TypeAdapter, model_validator

from anylane.common.errors import UserError, match_keys
from anylane.common.models import Model

Kind = Literal["uniform", "log_uniform", "normal", "choice"]
Timing = Literal["episode", "step"]
KINDS: tuple[Kind, ...] = ("uniform", "log_uniform", "normal", "choice")
MAX_CHOICES = 256

_NUMBERS = TypeAdapter(list[Annotated[float, Field(allow_inf_nan=False)]])


class Distribution(Model):
    kind: Kind
    values: tuple[float, ...]
    """Low and high; mean and deviation; or the choices."""
    chance: float = Field(1.0, ge=0, le=1)
    """How often to draw at all. Otherwise the parameter keeps its nominal value."""
    per: Timing = "episode"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "choice":
            if not 1 <= len(self.values) <= MAX_CHOICES:
                raise ValueError(f"choice takes 1 to {MAX_CHOICES} values, not {len(self.values)}")
        elif len(self.values) != 2:
            raise ValueError(f"{self.kind} takes two numbers, not {len(self.values)}; write decimals with a point")
        elif self.kind == "normal":
            if self.values[1] < 0:
                raise ValueError(f"the deviation {self.values[1]:g} is negative")
        elif self.values[0] > self.values[1]:
            raise ValueError(f"the low end {self.values[0]:g} is above the high end {self.values[1]:g}")
        elif self.kind == "log_uniform" and self.values[0] <= 0:
            raise ValueError("log_uniform needs positive ends")
        return self

    @property
    def is_fixed(self) -> bool:
        return self.kind == "choice" and len(self.values) == 1 and self.chance == 1

    @property
    def spread(self) -> float:
        """Half the width of the range; for a normal distribution, two deviations."""
        return 2 * self.values[1] if self.kind == "normal" else (max(self.values) - min(self.values)) / 2

    @property
    def span(self) -> tuple[float, float]:
        if self.kind == "normal":
            return self.values[0] - self.spread, self.values[0] + self.spread
        return min(self.values), max(self.values)

    def reaching(self, value: float) -> Self:
        """The narrowest distribution of this kind whose span holds this one's and `value`."""
        low, high = min(self.span[0], value), max(self.span[1], value)
        if (low, high) == self.span:
            return self
        if self.kind == "normal":
            return self.model_copy(update={"values": (self.values[0], abs(value - self.values[0]) / 2)})
        kind = "uniform" if self.kind == "choice" or low <= 0 else self.kind
        return self.model_copy(update={"kind": kind, "values": (low, high)})

    @classmethod
    def parse(cls, written: Any, per: Timing = "episode") -> Self:
        """From `0.3`, `[low, high]` or `{kind: [...], chance: ..., per: ...}`."""
        if isinstance(written, list | tuple | np.ndarray):
            written = {"uniform": written}
        elif not hasattr(written, "items"):
            written = {"choice": [written]}
        options = match_keys(written, (*KINDS, "chance", "per"))
        kinds = [kind for kind in KINDS if kind in options]
        if len(kinds) != 1:
            raise UserError(f"give exactly one of {', '.join(KINDS)}")
        values = _NUMBERS.validate_python(options.pop(kinds[0]))
        timing = str(options.pop("per", per)).strip().lower()
        parsed = cls.model_validate({"kind": kinds[0], "values": values, "per": timing, **options})
        return parsed.model_copy(update={"per": "episode"}) if parsed.is_fixed else parsed

    def written(self) -> dict[str, Any]:
        """The form that `parse` reads back."""
        return {self.kind: list(self.values), "chance": self.chance, "per": self.per}

    def __str__(self) -> str:
        numbers = [f"{value:.3g}" for value in self.values]
        if self.kind == "choice":
            text = " or ".join(numbers)
        elif self.kind == "normal":
            text = f"normal {numbers[0]} ± {numbers[1]}"
        else:
            text = f"{numbers[0]} to {numbers[1]}{', log' if self.kind == 'log_uniform' else ''}"
        return text + (f" ({self.chance:.0%})" if self.chance < 1 else "") + (" each step" * (self.per == "step"))


def uniform(low: float, high: float, chance: float = 1, per: Timing = "episode") -> Distribution:
    return Distribution(kind="uniform", values=(low, high), chance=chance, per=per)


def log_uniform(low: float, high: float, chance: float = 1, per: Timing = "episode") -> Distribution:
    return Distribution(kind="log_uniform", values=(low, high), chance=chance, per=per)


def normal(mean: float, deviation: float, chance: float = 1, per: Timing = "episode") -> Distribution:
    return Distribution(kind="normal", values=(mean, deviation), chance=chance, per=per)


def choice(*values: float, chance: float = 1, per: Timing = "episode") -> Distribution:
    return Distribution(kind="choice", values=values, chance=chance, per=per)
