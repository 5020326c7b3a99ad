"""The study file as users write it."""

import difflib
import os
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from anylane.bridges import Simulator
from anylane.common.documents import listed, read_yaml
from anylane.common.errors import UserError, match_keys, match_name, within
from anylane.common.files import looks_like_path
from anylane.common.models import Model, Seed
from anylane.evaluation.metrics import METRICS
from anylane.onboard.folders import user_path
from anylane.randomization.settings import GROUP_WORDS
from anylane.runs.built_in import RECIPES
from anylane.worlds import WORLDS

BUNDLED = {path.stem: path for path in sorted(Path(__file__).with_name("bundled").glob("*.yaml"))}
MAX_RUNS = 10_000
_CONDITIONS: dict[str, Any] = {"nominal": {}, "randomized": {"randomization": "all"}}
_NAMED_CONDITIONS = _CONDITIONS | {"official": {"on": "official"}}
_TYPO_LIKENESS = 0.8


def _as_text(value: object) -> object:
    """YAML reads a name such as 0.5 as a number, and nothing as None."""
    return value if isinstance(value, dict | list) else "" if value is None else str(value).strip()


_Text = Annotated[str, BeforeValidator(_as_text)]
_Episodes = Annotated[int, Field(ge=1, le=10**6)]


class Threshold(Model):
    curve: _Text
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _has_one_side(self) -> Self:
        if (self.above is None) == (self.below is None):
            raise ValueError("give either above or below")
        return self

    def __str__(self) -> str:
        return f"{self.curve} below {self.below:g}" if self.above is None else f"{self.curve} above {self.above:g}"


class Published(Model):
    source: _Text
    arm: _Text
    condition: _Text
    figures: dict[str, float]

    @field_validator("figures", mode="before")
    @classmethod
    def _are_metrics(cls, figures: object) -> object:
        return match_keys(figures, METRICS, "metric")


class Condition(Model):
    """The arguments of `anylane.evaluate`."""

    world: _Text | None = None
    on: Simulator = Field("own", title="simulator")
    map: Annotated[list[Path | _Text], BeforeValidator(listed)] = []
    town_seed: Seed | None = None
    randomization: Any = "none"
    episodes: _Episodes | None = None
    seed: Seed = 0
    size: tuple[int, int] | None = None
    server: dict[str, Any] | None = None


class StudyFile(Model):
    question: _Text = ""
    seeds: list[Seed] = Field([0, 1, 2, 3, 4], min_length=1)
    base: dict[str, Any] = {}
    arms: dict[str, Any] = {}
    grid: dict[str, Any] = {}
    baseline: _Text | None = None
    conditions: dict[str, Any] = _CONDITIONS
    episodes: _Episodes = 48
    metrics: list[str] = Field([], min_length=1)
    """By default, the chief ones of its world."""
    thresholds: Annotated[list[Threshold], BeforeValidator(listed)] = []
    published: Annotated[list[Published], BeforeValidator(listed)] = []

    @field_validator("seeds", mode="before")
    @classmethod
    def _counted(cls, seeds: object) -> object:
        if isinstance(seeds, list):
            return seeds
        if not (text := str(seeds).strip()).isdecimal() or not 1 <= int(text) <= MAX_RUNS:
            raise ValueError(f"give a count from 1 to {MAX_RUNS}, or a list in square brackets, not {seeds!r:.60}")
        return list(range(int(text)))

    @field_validator("seeds")
    @classmethod
    def _are_distinct(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is given twice, which would count one run as two")
        return seeds

    @field_validator("arms", "conditions", mode="before")
    @classmethod
    def _named(cls, given: Any, info: ValidationInfo) -> dict[str, Any]:
        is_list = not isinstance(given, dict)
        pairs = [(each, None) for each in listed(given)] if is_list else given.items()
        named: dict[str, Any] = {}
        for key, value in pairs:
            name = str(key).strip()
            if key is None or isinstance(key, dict | list) or not name or not name.isprintable():
                raise ValueError(f"expected `name: settings` pairs with names of one line, got {key!r:.60}")
            named = add_named(
                named, name, _meaning(name, info.field_name == "arms", is_list) if value is None else value
            )
        if not named:
            raise ValueError("is empty")
        return named

    @field_validator("metrics", mode="before")
    @classmethod
    def _can_rank(cls, names: object) -> list[str]:
        ranking = [name for name, metric in METRICS.items() if metric.better]
        return list(dict.fromkeys(match_name(name, ranking, "metric") for name in listed(names)))


def _meaning(name: str, is_arm: bool, is_listed: bool) -> object:
    """Of a name without settings. In a list, any other is the name or the file of a recipe or a randomization."""
    schemes = {scheme for world in WORLDS.values() for each in world.parameters for scheme in each.schemes}
    meanings = {word: {"randomization": word} for word in (*GROUP_WORDS, *schemes)}
    meanings |= {each: {"recipe": each} for each in RECIPES} if is_arm else _NAMED_CONDITIONS
    if (word := name.lower().replace("_", "-")) in meanings:
        return meanings[word]
    if is_listed:
        return name
    if near := difflib.get_close_matches(word, meanings, 1, _TYPO_LIKENESS):
        raise UserError(f"{name!r} has no settings; did you mean {near[0]!r}? If not, write `{name}: {{}}`")
    return {}


def add_named(named: dict[str, Any], name: str, value: object) -> dict[str, Any]:
    if name in named:
        raise UserError(f"{name!r} is given twice")
    named[name] = value
    return named


def find_study(name_or_file: str | os.PathLike[str]) -> Path:
    path = user_path(name_or_file)
    if looks_like_path(path) or path.is_file():
        return path
    return BUNDLED[match_name(name_or_file, BUNDLED, "study")]


def read_study(path: Path) -> StudyFile:
    content = read_yaml(path)
    with within(path):
        written = match_keys(content, StudyFile.model_fields)
        return StudyFile.model_validate({key: value for key, value in written.items() if value is not None})
