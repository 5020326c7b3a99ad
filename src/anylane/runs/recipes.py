"""Recipes: a world, a randomization, a perception method and a controller, sized by a preset."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from anylane.common.errors import UserError, match_keys, match_name, within
from anylane.common.files import beside, read_yaml
from anylane.common.models import Model
from anylane.control.settings import ControlSettings
from anylane.perception.settings import PerceptionSettings
from anylane.randomization.settings import Randomization
from anylane.worlds import find_world

FORMAT_VERSION = 1
Preset = Literal["quick", "thesis", "smoke"]
PRESETS: tuple[Preset, ...] = get_args(Preset)
# Perception scatters its own poses and takes no step, and control draws no frame.
_STAGE_GROUPS = {"perception": ("visual",), "control": ("dynamics", "start")}


class Recipe(Model):
    """Fully resolved, as `config.yaml` stores it."""

    format_version: int = FORMAT_VERSION
    recipe: str
    preset: Preset
    world: str
    seed: int = Field(0, ge=0, lt=2**63)
    episodes: int = Field(16, ge=1, le=10**6)
    """For each condition of the closing evaluation."""
    perception: PerceptionSettings = PerceptionSettings()
    control: ControlSettings = ControlSettings()
    randomization: dict[str, Any]

    @field_validator("format_version")
    @classmethod
    def _is_readable(cls, version: int) -> int:
        if version != FORMAT_VERSION:
            raise ValueError(f"is {version}, and this anylane reads {FORMAT_VERSION}; a higher one needs an upgrade")
        return version

    @property
    def ranges(self) -> Randomization:
        parameters = find_world(self.world).parameters
        # A parameter that a run does not name did not exist when it was trained.
        absent = {parameter.name: parameter.nominal for parameter in parameters if parameter.group != "start"}
        spelt_out = Randomization(parameters).overlay([absent, self.randomization])
        return replace(spelt_out, overrides=spelt_out.changes())  # so that groups can still be switched

    def for_stage(self, stage: str) -> "Recipe":
        """Without all that this stage does not depend on, so that recipes which train it alike are equal."""
        ranges = self.ranges
        kept = [parameter for parameter in ranges.parameters if parameter.group in _STAGE_GROUPS[stage]]
        overrides = {parameter.name: ranges.distribution(parameter) for parameter in kept}
        own = Randomization(ranges.parameters, strength=min(map(ranges.dial, kept)), overrides=overrides)
        shared = {"recipe": self.world, "preset": "quick", "world": self.world, "seed": self.seed}
        return Recipe.model_validate(shared | {stage: getattr(self, stage), "randomization": own.written()})

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """Sections are merged field by field, and `randomization` is laid over this one's."""
        fields = self.model_dump()
        for name, value in match_keys(changes, fields).items():
            if name == "randomization":
                fields[name] = self.ranges.overlay(value).written()  # type: ignore[arg-type]
            elif name == "world":
                fields[name] = find_world(str(value)).name
            elif isinstance(fields[name], dict):
                with within(name):
                    fields[name] |= match_keys(value, fields[name])
            else:
                fields[name] = value
        return Recipe.model_validate(fields)


@dataclass(frozen=True)
class BuiltIn:
    summary: str
    world: str
    randomization: str
    presets: Mapping[str, Mapping[str, Any]]
    """Changes to the settings' defaults."""
    gpu_stages: Mapping[str, tuple[str, ...]]
    """By preset, the stages that are large enough for a study to wait for a GPU."""


RECIPES = {
    "duckie": BuiltIn(
        "Supervised lane perception and a PPO controller, under all randomization",
        world="duckie",
        randomization="all",
        gpu_stages={"thesis": ("perception",)},
        presets={
            "quick": {},
            # The layer sizes and budgets of Béres (2021), tables 4, 5 and 7
            "thesis": {
                "episodes": 50,
                "perception": {
                    "frames": 200_000 * 20,
                    "frame_size": (120, 160),
                    "channels": (64, 64, 64, 64),
                    "hidden": (),
                    "learning_rate": 1e-3,
                },
                "control": {
                    "steps": 131_072,
                    "envs": 1,
                    "rollout": 2048,
                    "batch": 64,
                    "epochs": 10,
                    "learning_rate": 3e-4,
                    "discount": 0.96,
                    "exploration": (0.3012, 0.3012),
                },
            },
            "smoke": {
                "episodes": 2,
                "perception": {"frames": 4096, "batch": 32},
                "control": {"steps": 32_768, "envs": 256, "rollout": 16, "batch": 512},
            },
        },
    ),
}


def resolve(
    name_or_file: str | os.PathLike[str] | None, preset: str | None, changes: Mapping[str, Any], stored: Recipe | None
) -> Recipe:
    """The recipe, then its preset, a file's keys and `changes`, each over the one before.

    When resuming they are laid over the `stored` recipe instead, and must change nothing.
    """
    path, written = _read(name_or_file)
    with within(path or "recipe"):
        name = match_name(written.pop("recipe", stored.recipe if stored else "duckie"), RECIPES, "recipe")
        built_in = RECIPES[name]
        file_preset = match_name(
            written.pop("preset", stored.preset if stored else "quick"), built_in.presets, "preset"
        )
    preset = match_name(preset or file_preset, built_in.presets, "preset")

    bare = Recipe(recipe=name, preset=preset, world=built_in.world, randomization={})
    sized = bare.changed({"randomization": built_in.randomization, **built_in.presets[preset]})
    recipe = stored.changed({"recipe": name, "preset": preset}) if stored else sized
    with within(path):
        recipe = recipe.changed(written)
    if preset != file_preset and not stored:
        # A preset that is asked for resizes even a file that spells out its sizes, as a run's config.yaml does.
        recipe = recipe.changed(_select(sized.model_dump(), built_in.presets[file_preset]))
        recipe = recipe.changed(built_in.presets[preset])
    with within("settings"):
        recipe = recipe.changed(changes)
    recipe.ranges.check_effect()
    if stored and (different := ", ".join(name for name in Recipe.model_fields if _differs(recipe, stored, name))):
        raise UserError(f"cannot resume with another {different}; leave the settings out, or train into a new folder")
    return recipe


def _differs(recipe: Recipe, other: Recipe, field: str) -> bool:
    name = "ranges" if field == "randomization" else field
    return bool(getattr(recipe, name) != getattr(other, name))


def _select(fields: Mapping[str, Any], like: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _select(fields[key], each) if isinstance(each, dict) else fields[key] for key, each in like.items()}


def _read(name_or_file: str | os.PathLike[str] | None) -> tuple[Path | None, dict[str, Any]]:
    if name_or_file is None:
        return None, {}
    path = Path(name_or_file).expanduser()
    if not (path.suffix or len(path.parts) > 1 or path.is_file()):
        if str(name_or_file) in PRESETS:
            raise UserError(f"{name_or_file} is a preset, not a recipe; write --preset {name_or_file}")
        return None, {"recipe": match_name(name_or_file, RECIPES, "recipe")}
    content = read_yaml(path)
    with within(path):
        written = match_keys(content, Recipe.model_fields)
    if "randomization" in written:
        written["randomization"] = layers_beside(path.parent, written["randomization"])
    return path, written


def layers_beside(folder: Path, written: object) -> list[Any]:
    """Randomization files that another file names are relative to that one's folder."""
    layers = written if isinstance(written, list) else [written]
    return [beside(folder, each) if isinstance(each, str) and "=" not in each else each for each in layers]
