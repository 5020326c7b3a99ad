"""`anylane.combine`: one run's perception with another's controller."""

import os

from anylane.common.errors import UserError, within
from anylane.common.files import locked, new_folder, write_atomically
from anylane.common.progress import progress_bars
from anylane.perception.methods import METHODS
from anylane.randomization.settings import Randomization
from anylane.runs.folder import Run
from anylane.runs.recipes import Recipe
from anylane.worlds.duckie.estimate import LABELS


def combine(
    perception: str | os.PathLike[str],
    control: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Run:
    """Write a new run, with its driver file, evaluation and report. Nothing is trained."""
    from anylane.runs.finish import finish

    sources = {"perception": Run(perception), "control": Run(control)}
    for source in sources.values():
        if not source.config_file.is_file():
            raise UserError(f"{source.folder} is not a run folder")
    seeing, steering = (source.recipe for source in sources.values())
    files = [each.weights_file("perception") for each in sources.values()]
    is_same = all(file.exists() for file in files) and files[0].read_bytes() == files[1].read_bytes()
    with within(f"cannot join {perception} to {control}"):
        recipe = joined(seeing, steering, is_same)
    for source in sources.values():
        source.load_driver()  # refuses one that is unfinished or damaged

    run = Run(new_folder(out, "combined"))
    with locked(run.folder), progress_bars(progress) as bars:
        for stage, source in sources.items():
            for file in source.stage_files(stage):
                write_atomically(run.folder / file.name, file.read_bytes())
        run.write_recipe(recipe)  # last, so that --resume could never train a missing part
        finish(run, bars)
    return run


def joined(seeing: Recipe, steering: Recipe, is_same_encoder: bool) -> Recipe:
    """The recipe of such a pair, or the reason that there is none."""
    names = [each.perception.method for each in (seeing, steering)]
    if whole := [name for name in names if METHODS[name].loss == "none"]:
        raise UserError(f"{whole[0]} is one network from pixels to steering, with no parts to take")
    control = steering.control
    if all(METHODS[name].is_supervised for name in names):
        labels = control.labels or steering.perception.labels
        if not set(LABELS[labels]) <= set(LABELS[seeing.perception.labels]):
            raise UserError(
                f"the controller steers by the labels “{labels}”, and the encoder gives “{seeing.perception.labels}”"
            )
        control = control.model_copy(update={"labels": labels})
    elif not METHODS[names[1]].is_supervised and not is_same_encoder:
        raise UserError(f"the controller steers by the latents of its own {names[1]} encoder, which no other shares")
    elif not is_same_encoder:
        raise UserError(f"the controller steers by labels, and {names[0]} gives latents")

    first, second = seeing.ranges, steering.ranges
    overrides = {
        each.name: (first if each.group == "visual" else second).distribution(each) for each in first.parameters
    }
    groups = (first.groups & {"visual"}) | (second.groups - {"visual"})
    ranges = Randomization(first.parameters, groups, min(first.strength, second.strength), overrides)
    parts = [each.combined[place] if each.combined else each.title for place, each in enumerate((seeing, steering))]
    return seeing.model_copy(update={"control": control, "randomization": ranges.written(), "combined": tuple(parts)})
