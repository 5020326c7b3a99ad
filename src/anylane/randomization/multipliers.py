"""The JSON files of the domain-randomizer library: a default and two multipliers for each parameter."""

import json
from pathlib import Path
from typing import Any

from pydantic import model_validator

from anylane.common.errors import UserError, within
from anylane.common.files import read_limited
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
    return {name: low if low == high else [low, high] for name, (low, high) in _distinct(list(pairs)).items()}


def read_json(path: Path) -> Any:
    """YAML would refuse the tabs that JSON is often indented with."""
    with within(path):
        try:
            return json.loads(read_limited(path), object_pairs_hook=_distinct)
        except UserError:
            raise
        except (ValueError, RecursionError) as error:
            raise UserError(f"not valid JSON: {error}") from None


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        names = [name for name, _ in pairs]
        raise UserError(f"{max(mapping, key=names.count)!r} is given twice")
    return mapping
