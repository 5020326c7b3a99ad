"""From the base, the arms and the grids of a study file to what each arm trains."""

import itertools
import json
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from anylane.common.errors import UserError, match_keys, match_name, within
from anylane.common.files import beside
from anylane.runs.recipes import PRESETS, RECIPES, Recipe, layers_beside, resolve
from anylane.studies.data import Data
from anylane.studies.file import MAX_RUNS, StudyFile, add_named
from anylane.studies.user_code import UserFunction, find_function
from anylane.worlds.duckie.views import RENDERINGS

Layer = dict[str, Any]

_RECIPE_KEYS = [name for name in Recipe.model_fields if name not in ("format_version", "seed", "preset")]
_FUNCTION_KEYS = ["function", "options", "observation", "size"]
_KEYS = [*_RECIPE_KEYS, *_FUNCTION_KEYS, "preset", "device"]


@dataclass(frozen=True)
class Arm:
    """Either a recipe, or a function with what it is given and what its policy observes."""

    preset: str
    device: str
    recipe: Recipe | None = None
    function: UserFunction | None = None
    options: dict[str, Any] = field(default_factory=dict)
    observation: str = "randomized"
    size: tuple[int, int] | None = None


def expand(study: StudyFile) -> dict[str, list[Layer]]:
    """Each arm's layers: the base, its own settings, and a point of its grid and of the study's."""
    if not study.arms and not study.grid:
        raise UserError("a study needs `arms` or a `grid`")
    with within("base"):
        base = _split(study.base)
    arms: dict[str, list[Layer]] = {}
    for name, written in (study.arms or {"": {}}).items():
        with within(f"arms: {name}" if name else "grid"):
            own = dict(written) if isinstance(written, dict) else {"recipe": written}
            grids = [own.pop(key) for key in list(own) if str(key).strip().lower() == "grid"] + [study.grid]
            for labels, point in _points(grids, MAX_RUNS // len(study.seeds) - len(arms)):
                layers = [*_split(own), *point]
                if twice := sorted(_settings(_split(own)) & _settings(point)):
                    raise UserError(f"it sets {twice[0]}, which a grid would override")
                is_function = any("function" in layer for layer in [*base, *layers])
                foreign = _RECIPE_KEYS if is_function else _FUNCTION_KEYS
                if wrong := [key for layer in layers for key in layer if key in foreign]:
                    hint = "a function takes `options`" if is_function else "it needs a `function`"
                    raise UserError(f"{wrong[0]} would have no effect; {hint}")
                shared = [layer for layer in base if layer.keys().isdisjoint(foreign)]
                add_named(arms, ", ".join(filter(None, [name, *labels])), shared + layers)
    if unused := [key for layer in base for key in layer if not any(layer in layers for layers in arms.values())]:
        raise UserError(f"base: {unused[0]} applies to no arm")
    return arms


def make_arm(layers: list[Layer], data: Data, folder: Path, preset: str | None) -> Arm:
    """`folder` is the study file's. `preset` is the command's, which overrides the file's."""
    layers = data.fill_in(layers)
    last = {key: value for layer in layers for key, value in layer.items()}
    if preset := preset or last.get("preset"):
        preset = match_name(preset, PRESETS, "preset")
    device = match_name(last.get("device", "auto"), ("auto", "cpu", "cuda"), "device")
    if "function" not in last:
        recipe = _recipe(last.get("recipe"), preset, layers, folder)
        return Arm(recipe.preset, device, recipe)
    with within("options"):
        given = [TypeAdapter(dict[str, Any]).validate_python(layer.get("options", {})) for layer in layers]
        options = {name: _with_files(value, folder) for each in given for name, value in each.items()}
        if taken := sorted(options.keys() & {"seed", "out", "preset"}):
            raise UserError(f"the study itself gives {taken[0]}")
    with within("size"):
        size = TypeAdapter(tuple[int, int] | None).validate_python(last.get("size"))
    observation = match_name(last.get("observation", "randomized"), (*RENDERINGS, "state"), "observation")
    return Arm(preset or "quick", device, None, find_function(last["function"], folder), options, observation, size)


def _with_files(option: Any, folder: Path) -> Any:
    """Text that names a file becomes its path, so that its content counts and travels."""
    if isinstance(option, dict):
        return {name: _with_files(value, folder) for name, value in option.items()}
    if isinstance(option, list):
        return [_with_files(value, folder) for value in option]
    path = beside(folder, option) if isinstance(option, str) else None
    return path if isinstance(path, Path) and os.path.exists(path) else option  # noqa: PTH110 (long text would raise)


def _recipe(source: object, preset: str | None, layers: list[Layer], folder: Path) -> Recipe:
    recipe = resolve(None if source is None else beside(folder, source), preset, {}, None)
    for key, value in (item for layer in layers for item in layer.items()):
        if key in _RECIPE_KEYS and key != "recipe":
            with within("settings"):
                recipe = recipe.changed({key: layers_beside(folder, value) if key == "randomization" else value})
    recipe.ranges.check_effect()
    # Or an arm that spells out its budget would take its full time.
    return recipe.changed(RECIPES[recipe.recipe].presets["smoke"]) if preset == "smoke" else recipe


def _split(settings: dict[Any, Any]) -> list[Layer]:
    """A layer for each key. `control.width: 32` is short for `control: {width: 32}`."""
    layers = []
    match_keys(settings, map(str, settings))  # refuses one key in two spellings
    for key, value in settings.items():
        section, is_dotted, name = str(key).partition(".")
        if section.strip().lower() == "seed":
            raise UserError("all arms train on the study's `seeds`")
        layers.append({match_name(section, _KEYS, "key"): {name.strip(): value} if is_dotted else value})
    return layers


def _settings(layers: list[Layer]) -> set[str]:
    """By dotted name. Randomizations add up, so they do not count."""
    pairs = [(key, value) for layer in layers for key, value in layer.items() if key != "randomization"]
    return {
        name for key, value in pairs for name in ([f"{key}.{k}" for k in value] if isinstance(value, dict) else [key])
    }


def _points(grids: list[Any], most: int) -> Iterator[tuple[list[str], list[Layer]]]:
    if not all(isinstance(grid, dict) and all(isinstance(each, list) for each in grid.values()) for grid in grids):
        raise UserError("a grid takes `setting: [values]` pairs, with the values in square brackets")
    axes = [[(key, value) for value in values] for grid in grids for key, values in grid.items()]
    if not all(axes):
        raise UserError("a grid's list of values is empty")
    if math.prod(map(len, axes)) > most:
        raise UserError(f"the study has more than the limit of {MAX_RUNS} runs")
    for point in itertools.product(*axes):
        if len(dict(point)) < len(point):
            raise UserError("its own grid and the study's vary the same setting")
        labels = [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in point]
        yield labels, _split(dict(point))
