"""From the base, the arms and the grids of a study file to what each arm trains."""

import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from anylane.common.errors import UserError, match_keys, match_name, within
from anylane.common.files import beside
from anylane.onboard.folders import user_path
from anylane.runs.checks import check_recipe, check_used
from anylane.runs.combine import joined
from anylane.runs.inputs import Inputs
from anylane.runs.recipes import PRESETS, STAGES, Recipe
from anylane.runs.resolve import files_beside, resolve
from anylane.studies.data import Data
from anylane.studies.file import MAX_RUNS, StudyFile, add_named
from anylane.studies.user_code import UserFunction, find_function
from anylane.worlds import find_world
from anylane.worlds.duckie.views import RENDERINGS

Layer = dict[str, Any]

_NOT_AN_ARMS = ("format_version", "seed", "preset", "data", "combined", "fitted_to")
_RECIPE_KEYS = [name for name in Recipe.model_fields if name not in _NOT_AN_ARMS]
_TRAINING_KEYS = [*_RECIPE_KEYS, *Inputs._fields, "combine"]
_FUNCTION_KEYS = ["function", "options", "observation", "size"]
_KEYS = [*_TRAINING_KEYS, *_FUNCTION_KEYS, "preset", "device"]
_BUDGETS: dict[str, Any] = {
    "episodes": True,
    "perception": {"frames", "validation_scenes", "batch"},
    "control": {"steps", "envs", "rollout", "batch", "warm_up"},
}


class _Shared(Layer):
    """Of the base. Unlike an arm's own, it may set what only some arms read."""


@dataclass(frozen=True)
class Arm:
    """A recipe with its inputs, the stages of two such arms, or a function with its options and observations."""

    preset: str
    device: str
    recipe: Recipe | None = None
    function: UserFunction | None = None
    options: dict[str, Any] = field(default_factory=dict)
    observation: str = "randomized"
    size: tuple[int, int] | None = None
    inputs: Inputs = field(default_factory=Inputs)
    parts: Mapping[str, "Arm"] = field(default_factory=dict)
    """By stage, the arms that it is taken from."""

    def can_drive_in(self, world: str) -> bool:
        if self.recipe and self.recipe.family != find_world(world).family:
            return False
        needs_frames = self.recipe.has_camera if self.recipe else self.observation != "state"
        return world != "lane" or not needs_frames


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
                foreign = _TRAINING_KEYS if is_function else _FUNCTION_KEYS
                if wrong := [key for layer in layers for key in layer if key in foreign]:
                    hint = "a function takes `options`" if is_function else "it needs a `function`"
                    raise UserError(f"{wrong[0]} would have no effect; {hint}")
                if any("combine" in layer for layer in layers) and len(layers) > 1:
                    raise UserError("an arm with `combine` trains nothing, so it takes no other setting and no grid")
                shared: list[Layer] = [_Shared(layer) for layer in base if layer.keys().isdisjoint(foreign)]
                add_named(arms, ", ".join(filter(None, [name, *labels])), shared + layers)
    if unused := [key for layer in base for key in layer if not any(layer in layers for layers in arms.values())]:
        raise UserError(f"base: {unused[0]} applies to no arm")
    return arms


def make_arm(layers: list[Layer], data: Data, folder: Path, preset: str | None) -> Arm:
    """`folder` is the study file's. `preset` is the command's, which overrides the file's."""
    layers = [type(layer)(data.fill_in(layer)) for layer in layers]
    last = {key: value for layer in layers for key, value in layer.items()}
    if preset := preset or last.get("preset"):
        preset = match_name(preset, PRESETS, "preset")
    device = match_name(last.get("device", "auto"), ("auto", "cpu", "cuda"), "device")
    if "function" not in last:
        recipe = _recipe(last.get("recipe"), preset, layers, folder)
        inputs = Inputs.of(*(folder / user_path(str(last[name])) if name in last else None for name in Inputs._fields))
        return Arm(recipe.preset, device, inputs.bound(recipe), inputs=inputs)
    with within("options"):
        given = [TypeAdapter(dict[str, Any]).validate_python(layer.get("options", {})) for layer in layers]
        options = {name: _with_files(value, folder) for each in given for name, value in each.items()}
        if taken := sorted(options.keys() & {"seed", "out", "preset"}):
            raise UserError(f"the study itself gives {taken[0]}")
    with within("size"):
        size = TypeAdapter(tuple[int, int] | None).validate_python(last.get("size"))
    observation = match_name(last.get("observation", "randomized"), (*RENDERINGS, "state"), "observation")
    return Arm(preset or "quick", device, None, find_function(last["function"], folder), options, observation, size)


def parts_of(layers: list[Layer], names: Iterable[str]) -> dict[str, str]:
    """For an arm with `combine`, the arm that each stage is taken from."""
    written = [layer["combine"] for layer in layers if "combine" in layer]
    if written and (not isinstance(written[-1], list) or len(written[-1]) != len(STAGES)):
        raise UserError("combine takes two arms, as [PERCEPTION, CONTROL]")
    return {
        stage: match_name(name, names, "arm") for each in written[-1:] for stage, name in zip(STAGES, each, strict=True)
    }


def combined_arm(parts: Mapping[str, Arm]) -> Arm:
    seeing, steering = parts.values()
    if not (seeing.recipe and steering.recipe) or seeing.parts or steering.parts:
        raise UserError("combine takes arms that train a recipe")
    is_same = (seeing.recipe.for_stage("perception"), seeing.inputs) == (
        steering.recipe.for_stage("perception"),
        steering.inputs,
    )
    return Arm(seeing.preset, seeing.device, joined(seeing.recipe, steering.recipe, is_same), parts=parts)


def _with_files(option: Any, folder: Path) -> Any:
    """Text that names a file becomes its path, so that its content counts and travels."""
    if isinstance(option, dict):
        return {name: _with_files(value, folder) for name, value in option.items()}
    if isinstance(option, list):
        return [_with_files(value, folder) for value in option]
    path = beside(folder, option) if isinstance(option, str) else None
    return path if isinstance(path, Path) and os.path.exists(path) else option  # noqa: PTH110 (long text would raise)


def _recipe(source: Any, preset: str | None, layers: list[Layer], folder: Path) -> Recipe:
    def changed(recipe: Recipe, layers: list[Layer]) -> Recipe:
        for layer in sorted(layers, key=lambda each: "on" not in each):  # it decides which towns there are
            if layer.keys() <= {*_RECIPE_KEYS} - {"recipe"}:
                with within("settings"):
                    recipe = recipe.changed(files_beside(folder, layer))
        return recipe

    source = None if source is None else beside(folder, source)
    learner = changed(resolve(source, preset, {}, None), layers).control.learner
    sized = resolve(source, preset, {"control": {"learner": learner}}, None)
    check_recipe(recipe := changed(sized, layers))
    check_used(recipe, changed(sized, [layer for layer in layers if isinstance(layer, _Shared)]))
    if preset != "smoke":
        return recipe
    # Or an arm that spells out its budget would take its full time.
    small = resolve(recipe.recipe, preset, {"control": {"learner": learner}}, None)
    return recipe.changed(small.model_dump(include=_BUDGETS))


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
