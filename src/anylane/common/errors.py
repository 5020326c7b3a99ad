"""Mistakes that a user can make, and the words for them."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from anylane.onboard.errors import UserError as UserError

MAX_SEED = 2**63 - 1


def match_name(name: object, known: Iterable[str], kind: str) -> str:
    """The known name that `name` spells, whatever its case and stray spaces, or an error with the nearest one."""
    spellings = {_fold(candidate): candidate for candidate in known}
    typed = _fold(str(name))
    if typed in spellings:
        return spellings[typed]
    if nearest := difflib.get_close_matches(typed, spellings, n=1):
        hint = f"did you mean {spellings[nearest[0]]!r}?"
    else:
        names = [repr(each) if "," in each else each for each in spellings.values()]
        hint = f"choose from {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}"
    raise UserError(f"unknown {kind} {name!r}; {hint}")


def match_keys(mapping: object, known: Iterable[str], kind: str = "key") -> dict[str, object]:
    """`mapping` with each key in its known spelling."""
    if not hasattr(mapping, "items"):
        raise UserError(f"expected `name: value` pairs, got {'nothing' if mapping is None else repr(mapping):.60}")
    known, matched = list(known), {}
    for key, value in mapping.items():
        name = match_name(key, known, kind)
        if name in matched:
            raise UserError(f"{name!r} is given twice")
        matched[name] = value
    return matched


NO_CARLA = "needs CARLA's client library, which is for Python 3.12 at most; run `make carla` in a clone of anylane"


def how_to_install(extra: str) -> str:
    return f"run `make {extra}` in a clone of anylane, or `python -m anylane.extras {extra}` where it is installed"


def check_range(name: str, value: object, low: int, high: int) -> None:
    """Refuse anything but a whole number from `low` to `high`."""
    if not hasattr(value, "__index__") or not low <= value.__index__() <= high:
        raise UserError(f"{name} must be a whole number from {low} to {high}, not {value!r}")


def check_seed(seed: object, name: str = "seed") -> None:
    check_range(name, seed, 0, MAX_SEED)


@contextmanager
def within(place: object) -> Iterator[None]:
    """Put `place`, such as a file or a key, in front of any complaint about input raised inside."""
    try:
        yield
    except ValidationError as error:
        raise UserError(f"{place}: {_describe(error)}") from None
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def _describe(error: ValidationError) -> str:
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] not in ("value_error", "missing"):
        message = f"{message[0].lower()}{message[1:]}, got {first['input']!r:.60}"
    if first["type"] == "float_parsing" and "," in first["input"]:
        message += "; write decimals with a point, and ranges in square brackets"
    path = ".".join(part for part in first["loc"] if isinstance(part, str))
    return f"{path}: {message}" if path else message


def _fold(name: str) -> str:
    return name.strip().casefold().replace("-", "_")
