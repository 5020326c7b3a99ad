"""Recipes: a world, a randomization, a perception method and a controller, sized by a preset."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from anylane.bridges import Server, Simulator, match_simulator
from anylane.common.errors import UserError, match_keys, match_name, within
from anylane.common.models import Model, Seed, readable_version
from anylane.control.settings import ControlSettings
from anylane.perception.methods import METHODS
from anylane.perception.settings import PerceptionSettings
from anylane.randomization.settings import Randomization
from anylane.worlds import Family, find_world

FORMAT_VERSION = 1
Preset = Literal["quick", "thesis", "smoke"]
PRESETS: tuple[Preset, ...] = get_args(Preset)
STAGES = ("perception", "control")
SERVER_GRACE = 15  # s for a stage that is stopped to leave a server as it found it


class Recipe(Model):
    """Fully resolved, as `config.yaml` stores it."""

    format_version: Annotated[int, readable_version(FORMAT_VERSION)] = FORMAT_VERSION
    recipe: str
    preset: Preset
    world: str
    seed: Seed = 0
    on: Simulator = "own"
    """The simulator that it trains in."""
    town: str | None = None
    """For the town world: one by name, or one that was read from a file. Without it, a generated one."""
    server: Server = Server()
    episodes: int = Field(16, ge=1, le=10**6)
    """For each condition of the closing evaluation."""
    perception: PerceptionSettings = PerceptionSettings()
    control: ControlSettings = ControlSettings()
    data: dict[str, str] = Field(default_factory=dict)
    """Fingerprints of the real frames and of the dataset that it read."""
    combined: tuple[str, str] | None = None
    """The runs that its perception and its controller were taken from."""
    fitted_to: str | None = None
    """The run that its controller imitates."""
    randomization: dict[str, Any]

    @property
    def title(self) -> str:
        if self.fitted_to:
            return f"a linear fit of {self.fitted_to}"
        is_usual = self.control.learner in ("ppo", *self.recipe.split("-"))
        own = f"{self.recipe}{'' if is_usual else f' with {self.control.learner}'}, seed {self.seed}"
        return " with the controller of ".join(self.combined or [own])

    @property
    def family(self) -> Family:
        return find_world(self.world).family

    @property
    def is_on_server(self) -> bool:
        return self.family == "town" and self.on == "official"

    @property
    def has_camera(self) -> bool:
        return METHODS[self.perception.method].input != "state"

    @property
    def stages(self) -> tuple[str, ...]:
        return STAGES[1:] if METHODS[self.perception.method].loss == "none" else STAGES

    @property
    def is_sequential(self) -> bool:
        """Whether control has to wait for perception."""
        return self.control.sensor == "camera" and "perception" in self.stages

    @property
    def ranges(self) -> Randomization:
        parameters = find_world(self.world).parameters
        # A parameter that a run does not name did not exist when it was trained.
        absent = {parameter.name: parameter.nominal for parameter in parameters if parameter.group != "start"}
        return Randomization(parameters).overlay([absent, self.randomization]).simplified()

    def for_stage(self, stage: str) -> "Recipe":
        """Without all that this stage does not depend on, so that recipes which train it alike are equal."""
        # Perception scatters its own poses and takes no step, and a simulated sensor draws no frame.
        sees = stage == "perception" or self.control.sensor == "camera"
        groups = {*["visual"] * sees, *["dynamics", "start"] * (stage == "control")}
        ranges = self.ranges
        if self.on == "own":
            kept = [parameter for parameter in ranges.parameters if parameter.group in groups]
            overrides = {parameter.name: ranges.distribution(parameter) for parameter in kept}
            ranges = Randomization(
                ranges.parameters, strength=min(map(ranges.dial, kept), default=1), overrides=overrides
            )
        shared = {"recipe": self.world, "preset": "quick", "world": self.world, "seed": self.seed}
        shared |= {"on": self.on, "town": self.town}
        sections = {name: getattr(self, name) for name in {stage, *["perception"] * sees}}
        if stage == "control" and self.control.sensor == "ideal":
            sections["control"] = self.control.model_copy(
                update={"labels": self.control.labels or self.perception.labels}
            )
        return Recipe.model_validate(shared | sections | {"randomization": ranges.written()})

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """Sections are merged field by field, and `randomization` is laid over this one's."""
        fields = self.model_dump()
        for name, value in match_keys(changes, fields).items():
            if name == "randomization":
                fields[name] = self.ranges.overlay(value).written()  # type: ignore[arg-type]
            elif name == "world":
                if find_world(str(value)).name != self.world:
                    raise UserError(f"{self.recipe} is a recipe for the {self.world} world; start from one for {value}")
            elif name == "on":
                fields[name] = match_simulator(value)
            elif name == "town" and value is not None:
                fields[name] = _town_name(value, match_simulator(changes.get("on", fields["on"])))
            elif name in (*STAGES, "server"):
                with within(name):
                    fields[name] |= match_keys(value, fields[name])
            else:
                fields[name] = value
        return Recipe.model_validate(fields)


def _town_name(town: Any, on: Simulator) -> str:
    """One that holds no path. A server may have towns that we know nothing of."""
    from anylane.worlds.town.roads.files import KNOWN, is_name
    from anylane.worlds.town.roads.sources import load_town

    town = town if isinstance(town, os.PathLike) else str(town)
    if is_name(town):
        return str(town).strip() if on == "official" else match_name(town, KNOWN, "town")
    return load_town(town).name
