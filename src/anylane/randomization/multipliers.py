"""The JSON files of the domain-randomizer library: a default and two multipliers for each parameter."""

from typing import Any

from pydantic import model_validator

from anylane.common.documents import distinct
from anylane.common.models import Model


class _Dimension(Model):
    name: str
    default: float
    multiplier_min: float
    multiplier_max: float

    @model_validator(mode="after")
    def _is_in_order(self) -> "_Dimension":
        if self.multiplier_min > self.multiplier_max:
            raise ValueError(f"the multiplier_min of {self.name} is above its multiplier_max")
        return self


class _File(Model):
    env: str = ""
    dimensions: list[_Dimension]


def is_multipliers(content: object) -> bool:
    return isinstance(content, dict) and any(str(key).strip().lower() == "dimensions" for key in content)


def as_ranges(content: object) -> dict[str, Any]:
    pairs = (
        (each.name, sorted(each.default * factor for factor in (each.multiplier_min, each.multiplier_max)))
        for each in _File.model_validate(content).dimensions
    )
    return {name: low if low == high else [low, high] for name, (low, high) in distinct(list(pairs)).items()}
