"""Recipes: a world, a randomization, a perception method and a controller, sized by a preset."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from anylane.bridges import BRIDGES, Server, Simulator, match_simulator
from anylane.common.errors import UserError, match_keys, match_name, within
from anylane.common.models import Model, readable_version
from anylane.control.settings import ACTOR_CRITICS, SEARCHES, ControlSettings
from anylane.perception.methods import METHODS
from anylane.perception.settings import PerceptionSettings
from anylane.randomization.samplers import make_sampler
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
    seed: int = Field(0, ge=0, lt=2**63)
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

    def check(self) -> None:
        """Refuse sections that do not fit each other, and settings that would do nothing."""
        self.ranges.check_effect()
        self.control.check()
        name, control = self.perception.method, self.control
        if METHODS[name].family != self.family:
            raise UserError(f"the perception.method {name} is not for the {self.world} world")
        if self.town and self.family != "town":
            raise UserError(f"a town is for the town world, and not for {self.world}")
        if self.server != Server() and not self.is_on_server:
            raise UserError("a server is CARLA's, for the town world with --on official")
        if self.on == "official":
            import_module(BRIDGES[self.family].module).check_official(self.ranges)
        if self.family == "wheeled":
            self._check_lane_following()
        else:
            self._check_from_above()
        if control.temperature and not METHODS[name].target:
            raise UserError(f"{name} has no latents to sample, so control.temperature would have no effect")
        if self.on == "official" and (control.sampler != "uniform" or control.learner in SEARCHES):
            raise UserError("adaptive ranges and the tuning of gains need our own simulator")
        if control.sampler != "uniform":
            make_sampler(control.sampler, self.for_stage("control").ranges, 1)

    def _check_from_above(self) -> None:
        name, control = self.perception.method, self.control
        if control.learner in SEARCHES:
            raise UserError(
                f"{control.learner} only steers, so it cannot {'race' if self.family == 'racing' else 'brake'}"
            )
        needed: dict[str, object] = {"history": "stack", "labels": None, "mirrored": False}
        if METHODS[name].gives_pixels:
            needed |= {"learner": "dqn", "sensor": "camera", "actions": 0}
        else:
            needed["svea"] = False
        if key := next((key for key, value in needed.items() if getattr(control, key) != value), None):
            raise UserError(f"with the perception.method {name}, control.{key} must be {needed[key]}")

    def _check_lane_following(self) -> None:
        name, control = self.perception.method, self.control
        method = METHODS[name]
        if control.repeat > 1 or control.svea:
            raise UserError("control.repeat and control.svea are for the racing and town worlds")
        if self.world == "lane" and self.has_camera:
            raise UserError(f"the lane world draws no frames for {name}; its perception.method is ideal")
        if control.sensor == "camera" and not self.has_camera:
            raise UserError("an ideal sensor takes no frames, so control.sensor must be ideal or simulated")
        if not method.gives_labels:
            needs = {
                "labels": control.labels,
                "sensor": control.sensor != "camera",
                "history": control.history == "terms",
                "mirrored": control.mirrored,
            }
            if key := next(filter(needs.get, needs), None):
                what = control.learner if control.learner in ("pid", "pursuit") else f"this control.{key}"
                raise UserError(f"{name} estimates no labels, which {what} needs")
        if control.sensor == "simulated" and (control.labels or self.perception.labels) != "lookahead":
            raise UserError("the simulated sensor needs control.labels lookahead; otherwise use another control.sensor")
        if method.gives_pixels and control.history not in ("stack", "encoders"):
            raise UserError(f"{name} sees pixels, so its control.history must be stack or encoders")
        if method.gives_pixels and control.learner not in ACTOR_CRITICS:
            raise UserError(f"{name} sees pixels, which only these learn from: {', '.join(ACTOR_CRITICS)}")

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
    from anylane.worlds.town.roads.sources import KNOWN, is_name, load_town

    town = town if isinstance(town, os.PathLike) else str(town)
    if is_name(town):
        return str(town).strip() if on == "official" else match_name(town, KNOWN, "town")
    return load_town(town).name
