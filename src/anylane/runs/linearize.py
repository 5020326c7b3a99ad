"""`anylane.linearize`: the linear controller that steers most like a run's."""

import os

from anylane.common.devices import one_thread
from anylane.common.errors import UserError
from anylane.common.files import locked
from anylane.common.progress import progress_bars
from anylane.onboard.folders import new_folder
from anylane.perception.methods import METHODS
from anylane.runs.folder import Run
from anylane.runs.learner_settings import learner_settings

_ROUNDS, _ENVS, _EPISODE_STEPS = 4, 128, 250


def linearize(run: str | os.PathLike[str], *, out: str | os.PathLike[str] | None = None, progress: bool = False) -> Run:
    """Write a new run with the same perception and history. Its report has the gains, and how well they fit."""
    from anylane.control.learners.imitation import LinearFit
    from anylane.runs.finish import assemble
    from anylane.runs.practice import practice_task

    source = Run.existing(run)
    recipe, teacher = source.recipe, source.load_driver().controller
    if METHODS[recipe.perception.method].gives_pixels:
        raise UserError(f"{recipe.perception.method} steers by pixels, which no few gains could stand for")
    if recipe.family != "wheeled":
        raise UserError(f"the linear controller only steers, so it cannot drive in the {recipe.world} world")
    sizes = {"envs": _ENVS, "episode_steps": _EPISODE_STEPS, "steps": _ROUNDS * _ENVS * _EPISODE_STEPS}
    own = learner_settings("linear", recipe.control, False) | {
        "sampler": "uniform",
        "test_episodes": 0,
        "staggered": False,
    }
    # A combined run's controller never met its encoder, and the labels are all that it needs.
    sensor = "ideal" if recipe.combined and METHODS[recipe.perception.method].gives_labels else recipe.control.sensor
    control = recipe.control.model_copy(update=own | sizes | {"sensor": sensor})
    recipe = recipe.model_copy(update={"control": control, "on": "own", "fitted_to": recipe.title})

    fitted = Run(new_folder(out, "linear"))
    with locked(fitted.folder), progress_bars(progress) as bars:
        with one_thread(), practice_task(recipe, source, "cpu") as task:
            fit = LinearFit(task, recipe.seed, teacher)
            fitted.write_curve(
                "control", [fit.train_round(number) for number in bars.track(range(fit.rounds), description="Fitting")]
            )
        fitted.write_weights("control", fit.result())
        assemble(fitted, recipe, source.stage_files("perception"), bars)
    return fitted
