"""`anylane.combine`: one run's perception with another's controller."""

import os
from dataclasses import replace

from anylane.common.errors import UserError, within
from anylane.common.files import locked
from anylane.common.progress import progress_bars
from anylane.onboard.folders import new_folder
from anylane.perception.methods import METHODS
from anylane.randomization.distributions import choice
from anylane.randomization.settings import Randomization
from anylane.runs.folder import Run
from anylane.runs.recipes import Recipe


def combine(
    perception: str | os.PathLike[str],
    control: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Run:
    """Write a new run, with its driver file, evaluation and report. Nothing is trained."""
    from anylane.runs.finish import assemble

    sources = {"perception": Run.existing(perception), "control": Run.existing(control)}
    seeing, steering = (source.recipe for source in sources.values())
    files = [each.weights_file("perception") for each in sources.values()]
    is_same = all(file.exists() for file in files) and files[0].read_bytes() == files[1].read_bytes()
    with within(f"cannot join {perception} to {control}"):
        recipe = joined(seeing, steering, is_same)
    for source in sources.values():
        source.load_driver()  # refuses one that is unfinished or damaged

    run = Run(new_folder(out, "combined"))
    with locked(run.folder), progress_bars(progress) as bars:
        assemble(run, recipe, [file for stage, each in sources.items() for file in each.stage_files(stage)], bars)
    return run


def joined(seeing: Recipe, steering: Recipe, is_same_encoder: bool) -> Recipe:
    """The recipe of such a pair, or the reason that there is none."""
    names = [each.perception.method for each in (seeing, steering)]
    if whole := [name for name in names if METHODS[name].gives_pixels]:
        raise UserError(f"{whole[0]} is one network from pixels to steering, with no parts to take")
    if seeing.family != steering.family:
        special = (steering if seeing.family == "wheeled" else seeing).world
        raise UserError(f"a part for the {special} world fits only another for that world")
    control = steering.control
    if all(METHODS[name].gives_labels for name in names):
        labels = None if steering.family != "wheeled" else control.labels or steering.perception.labels
        control = control.model_copy(update={"labels": labels})
    elif not METHODS[names[1]].gives_labels and not is_same_encoder:
        raise UserError(f"the controller steers by the latents of its own {names[1]} encoder, which no other shares")
    elif not is_same_encoder:
        raise UserError(f"the controller steers by labels, and {names[0]} gives latents")

    if not seeing.has_camera and control.sensor == "camera":
        control = control.model_copy(update={"sensor": "ideal"})
    world, ranges = (
        (seeing.world, _both_ranges(seeing, steering)) if seeing.has_camera else (steering.world, steering.ranges)
    )
    parts = [each.combined[place] if each.combined else each.title for place, each in enumerate((seeing, steering))]
    own = {"world": world, "randomization": ranges.written(), "combined": tuple(parts), "fitted_to": None}
    return seeing.model_copy(update={"control": control, **own})


def _both_ranges(seeing: Recipe, steering: Recipe) -> Randomization:
    """The looks that the encoder met, and of the rest what the controller met. What its world lacks is nominal."""
    first, second = seeing.ranges, steering.ranges
    nominal = {each.name: choice(each.nominal) for each in first.parameters}
    met = {each.name: second.distribution(each) for each in second.parameters if each.name in nominal}
    looks = {each.name: first.distribution(each) for each in first.parameters if each.group == "visual"}
    groups = (first.groups & {"visual"}) | (second.groups - {"visual"})
    both = Randomization(first.parameters, groups, min(first.strength, second.strength), nominal | met | looks)
    # The worlds' nominal motors differ, also in the values of a right one that is not in use.
    return replace(both, overrides={**both.overrides, **{name: nominal[name] for name in both.idle()}})
