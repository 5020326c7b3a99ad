"""What a recipe is refused for."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from anylane.bridges import BRIDGES, Server, check_server
from anylane.common.errors import UserError
from anylane.control.settings import ACTOR_CRITICS, SEARCHES
from anylane.perception.methods import METHODS
from anylane.randomization.samplers import make_sampler
from anylane.randomization.settings import Randomization
from anylane.runs.recipes import STAGES, Recipe


def check_recipe(recipe: Recipe) -> None:
    """Refuse sections that do not fit each other, and settings that would do nothing."""
    recipe.ranges.check_effect()
    recipe.control.check()
    name, control = recipe.perception.method, recipe.control
    if METHODS[name].family != recipe.family:
        raise UserError(f"the perception.method {name} is not for the {recipe.world} world")
    if recipe.town and recipe.family != "town":
        raise UserError(f"a town is for the town world, and not for {recipe.world}")
    check_server(recipe.server != Server(), recipe.family, recipe.on)
    if recipe.on == "official":
        import_module(BRIDGES[recipe.family].module).check_official(recipe.ranges)
    if recipe.family == "wheeled":
        _check_lane_following(recipe)
    else:
        _check_from_above(recipe)
    if control.temperature and not METHODS[name].target:
        raise UserError(f"{name} has no latents to sample, so control.temperature would have no effect")
    if recipe.on == "official" and (control.sampler != "uniform" or control.learner in SEARCHES):
        raise UserError("adaptive ranges and the tuning of gains need our own simulator")
    if control.sampler != "uniform":
        make_sampler(control.sampler, recipe.for_stage("control").ranges, 1)


def _check_from_above(recipe: Recipe) -> None:
    name, control = recipe.perception.method, recipe.control
    if control.learner in SEARCHES:
        raise UserError(
            f"{control.learner} only steers, so it cannot {'race' if recipe.family == 'racing' else 'brake'}"
        )
    needed: dict[str, object] = {"history": "stack", "labels": None, "mirrored": False}
    if METHODS[name].gives_pixels:
        needed |= {"learner": "dqn", "sensor": "camera", "actions": 0}
    else:
        needed["svea"] = False
    if key := next((key for key, value in needed.items() if getattr(control, key) != value), None):
        raise UserError(f"with the perception.method {name}, control.{key} must be {needed[key]}")


def _check_lane_following(recipe: Recipe) -> None:
    name, control = recipe.perception.method, recipe.control
    method = METHODS[name]
    if control.repeat > 1 or control.svea:
        raise UserError("control.repeat and control.svea are for the racing and town worlds")
    if recipe.world == "lane" and recipe.has_camera:
        raise UserError(f"the lane world draws no frames for {name}; its perception.method is ideal")
    if control.sensor == "camera" and not recipe.has_camera:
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
    if control.sensor == "simulated" and (control.labels or recipe.perception.labels) != "lookahead":
        raise UserError("the simulated sensor needs control.labels lookahead; otherwise use another control.sensor")
    if method.gives_pixels and control.history not in ("stack", "encoders"):
        raise UserError(f"{name} sees pixels, so its control.history must be stack or encoders")
    if method.gives_pixels and control.learner not in ACTOR_CRITICS:
        raise UserError(f"{name} sees pixels, which only these learn from: {', '.join(ACTOR_CRITICS)}")


def check_used(recipe: Recipe, before: Recipe) -> None:
    """Refuse a setting that the user changed and that nothing reads."""
    changed = differences(before.model_dump(include=set(STAGES)), recipe.model_dump(include=set(STAGES)))
    unused = {"perception": recipe.perception.unused(), "control": recipe.control.unused(recipe.family)}
    for stage, needs in unused.items():
        if idle := sorted(needs.keys() & changed.get(stage, {})):
            raise UserError(f"{stage}.{idle[0]} would have no effect; it is for {needs[idle[0]]}")
    if not recipe.has_camera and (idle := sorted(changed.get("perception", {}).keys() - {"method", "labels"})):
        raise UserError(f"perception.{idle[0]} would have no effect on an ideal sensor")


def check_groups(ranges: Randomization) -> None:
    """Refuse a run's config from which a group was struck, since its ranges are spelt out and still apply."""
    for group in sorted({"visual", "dynamics"} - ranges.groups):
        own = (each for each in ranges.parameters if each.group == group and not each.schemes)
        on = [ranges.distribution(each) == each.default for each in own]
        if 2 * sum(on) > len(on):
            raise UserError(f"groups lacks {group}, whose ranges still stand below it; switch with --randomization")


def differences(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """The second's values where they differ, with sections compared field by field."""
    different = {key: value for key, value in second.items() if value != first[key]}
    return {key: differences(first[key], value) if key in STAGES else value for key, value in different.items()}
