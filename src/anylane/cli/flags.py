"""Flags that are made from other definitions."""

from collections.abc import Mapping
from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro
from pydantic import BaseModel

from anylane.common.errors import UserError

RepeatedFlag = Annotated[tyro.conf.UseAppendAction[list[str]], tyro.conf.arg(help_behavior_hint="(may repeat)")]
RandomizationFlag = Annotated[
    tyro.conf.UseAppendAction[list[str]],
    tyro.conf.arg(
        metavar="LAYER",
        help="none, visual, dynamics, all, a YAML file, or a quoted NAME=VALUE: 'trim=[-0.1, 0.1]', 'strength=0.5'",
        help_behavior_hint="(repeat the flag for each layer)",
    ),
]


def unless_given(default: str, metavar: str | None = None) -> Any:
    """For a flag whose None stands for a default that is decided later."""
    return tyro.conf.arg(metavar=metavar, help_behavior_hint=f"(default: {default})")


WorldFlag = Annotated[
    str | None, tyro.conf.arg(metavar="WORLD", help="Where to drive", help_behavior_hint="(default: the driver's own)")
]
CalibrationFlag = Annotated[Path | None, unless_given("none", "PATH")]
OutFlag = Annotated[Path | None, unless_given("a new one under runs/", "DIR")]


# The settings check the values. Counts may be written as 1e6, and a switch takes a value so that it can be off.
_PARSED_AS: dict[Any, tuple[Any, str | None]] = {
    int: (float, "INT"),
    int | None: (float, "INT"),
    bool: (str, "{true,false}"),
}


def optional_flags(settings: type[BaseModel], whose: str, changes: Mapping[str, Any]) -> Any:
    """A flag for each field, which is None unless given, so that the recipe and preset decide the rest.

    Its help shows the field's default, after `changes`.
    """
    fields = []
    for name, field in settings.model_fields.items():
        kind, metavar = _PARSED_AS.get(field.annotation, (field.annotation, None))
        hint = f"({whose}: {changes.get(name, field.default)})"
        described = tyro.conf.arg(help=field.description, help_behavior_hint=hint, metavar=metavar)
        fields.append((name, Annotated[kind | None, described], None))
    flags = make_dataclass(settings.__name__, fields, frozen=True)
    flags.__doc__ = settings.__doc__
    return flags


def given(flags: object) -> dict[str, Any]:
    return {name: value for name, value in vars(flags).items() if value is not None}


def pairs(flags: list[str]) -> dict[str, str]:
    """From a repeated NAME=PATH."""
    paths: dict[str, str] = {}
    for flag in flags:
        name, _, path = flag.partition("=")
        if not path:
            raise UserError(f"expected NAME=PATH, got {flag!r}")
        if paths.setdefault(name, path) != path:
            raise UserError(f"{name!r} is given twice")
    return paths
