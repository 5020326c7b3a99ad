"""Flags that are made from other definitions."""

from dataclasses import make_dataclass
from typing import Annotated, Any

import tyro
from pydantic import BaseModel

RandomizationFlag = Annotated[
    tyro.conf.UseAppendAction[list[str]],
    tyro.conf.arg(
        metavar="LAYER",
        help="none, visual, dynamics, all, a YAML file, or NAME=VALUE as in 'trim=[-0.1, 0.1]' and strength=0.5",
        help_behavior_hint="(may repeat)",
    ),
]


def optional_flags(settings: type[BaseModel]) -> Any:
    """A flag for each field, which is None unless given, so that the recipe and preset decide the rest."""
    fields = []
    for name, field in settings.model_fields.items():
        described = tyro.conf.arg(help=field.description, help_behavior_hint=f"(quick: {field.default})")
        fields.append((name, Annotated[field.annotation | None, described], None))  # type: ignore[operator]
    flags = make_dataclass(settings.__name__, fields, frozen=True)
    flags.__doc__ = settings.__doc__
    return flags


def given(flags: object) -> dict[str, Any]:
    return {name: value for name, value in vars(flags).items() if value is not None}
