"""From a recipe's name or file, a preset and flags to the one recipe that they mean."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from anylane.common.documents import read_yaml
from anylane.common.errors import UserError, match_keys, match_name, within
from anylane.common.files import beside, looks_like_path
from anylane.control.settings import LearnerName
from anylane.onboard.folders import user_path
from anylane.runs.built_in import RECIPES
from anylane.runs.checks import check_groups, check_recipe, check_used, differences
from anylane.runs.folder import Run
from anylane.runs.learner_settings import learner_settings
from anylane.runs.recipes import PRESETS, Recipe

_FLAGS_ALONE = {name: f"give it as --{name}" for name in ("calibration", "dataset", "device", "out", "real")}
_FLAGS_ALONE["learner"] = "write control: {learner: ...}"


def resolve(
    name_or_file: str | os.PathLike[str] | None, preset: str | None, changes: Mapping[str, Any], stored: Recipe | None
) -> Recipe:
    """The recipe, then its preset, its learner's settings, a file's keys and `changes`, each over the one before.

    When resuming they are laid over the `stored` recipe instead, and must change nothing.
    """
    path, written = _read(name_or_file)
    with within(path or "recipe"):
        name = match_name(written.pop("recipe", stored.recipe if stored else "duckie"), RECIPES, "recipe")
        usual = stored.preset if stored and not preset else "quick"
        file_preset = match_name(written.pop("preset", usual), PRESETS, "preset")
    preset = match_name(preset or file_preset, PRESETS, "preset")

    plain = stored or _sized(name, preset, RECIPES[name].learner)
    with within(path):
        of_file = plain.changed(written)
    with within("settings"):
        learner = of_file.changed(changes).control.learner
    sized = _sized(name, preset, learner)
    start = stored.changed({"recipe": name, "preset": preset}) if stored else sized
    # Another preset or learner resizes even a file that spells out its sizes, as a run's config.yaml does.
    resized = differences(_sized(name, file_preset, of_file.control.learner).model_dump(), sized.model_dump())
    filled = start.changed(written).changed(_select(start.model_dump(), resized))
    with within("settings"):
        recipe = filled.changed(changes)

    if recipe.fitted_to and not stored:
        raise UserError(f"{path} imitates another run, which no training repeats; use `anylane linearize`")
    if recipe.combined and not stored:
        raise UserError(f"{path} joins two runs, which no single training repeats; use `anylane combine`")
    check_recipe(recipe)
    check_used(recipe, filled if "format_version" in written else start)
    if "format_version" in written:
        with within(path):
            check_groups(of_file.ranges)
    if stored and (different := ", ".join(name for name in Recipe.model_fields if _differs(recipe, stored, name))):
        raise UserError(f"cannot resume with another {different}; leave the settings out, or train into a new folder")
    return recipe


def _sized(name: str, preset: str, learner: LearnerName) -> Recipe:
    built_in = RECIPES[name]
    if preset not in built_in.presets:
        raise UserError(f"{name} has no {preset} preset; choose from {', '.join(built_in.presets)}")
    bare = Recipe(recipe=name, preset=preset, world=built_in.world, randomization={})
    recipe = bare.changed(built_in.settings).changed(built_in.presets[preset])
    return recipe.changed({"control": learner_settings(learner, recipe.control, preset == "smoke")})


def _differs(recipe: Recipe, other: Recipe, field: str) -> bool:
    """A run may go on with another server."""
    name = "ranges" if field == "randomization" else field
    return field != "server" and bool(getattr(recipe, name) != getattr(other, name))


def _select(fields: Mapping[str, Any], like: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _select(fields[key], each) if isinstance(each, dict) else fields[key] for key, each in like.items()}


def _read(name_or_file: str | os.PathLike[str] | None) -> tuple[Path | None, dict[str, Any]]:
    if name_or_file is None:
        return None, {}
    path = user_path(name_or_file)
    if str(name_or_file) not in RECIPES and (run := Run.find(path)):
        path = run.config_file
    if not (looks_like_path(path) or path.is_file()):
        if str(name_or_file) in PRESETS:
            raise UserError(f"{name_or_file} is a preset, not a recipe; write --preset {name_or_file}")
        return None, {"recipe": match_name(name_or_file, RECIPES, "recipe")}
    content = read_yaml(path)
    with within(path):
        if isinstance(content, dict) and (flag := min(_FLAGS_ALONE.keys() & content, default=None)):
            raise UserError(f"{flag} is no key of a recipe; {_FLAGS_ALONE[flag]}")
        written = match_keys(content, Recipe.model_fields)
    return path, files_beside(path.parent, written)


def files_beside(folder: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's settings, as a file in `folder` means them."""
    found = dict(settings)
    if "randomization" in found:
        found["randomization"] = layers_beside(folder, found["randomization"])
    if isinstance(town := found.get("town"), str) and "@" not in town:
        found["town"] = beside(folder, town)
    return found


def layers_beside(folder: Path, written: object) -> list[Any]:
    """Randomization files that another file names are relative to that one's folder."""
    layers = written if isinstance(written, list) else [written]
    return [beside(folder, each) if isinstance(each, str) and "=" not in each else each for each in layers]
