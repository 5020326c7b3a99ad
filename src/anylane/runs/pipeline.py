"""`anylane.train`: learn to see and to steer side by side, then export, evaluate and report."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from rich.progress import Progress, TaskID

from anylane.bridges import Simulator
from anylane.common.devices import Device, choose_device
from anylane.common.errors import UserError
from anylane.common.files import locked
from anylane.common.processes import Child
from anylane.common.progress import progress_bars
from anylane.control.settings import LearnerName
from anylane.onboard.folders import new_folder
from anylane.randomization.settings import Layers, beneath
from anylane.runs.folder import Run
from anylane.runs.inputs import Inputs
from anylane.runs.recipes import SERVER_GRACE, Preset, Recipe
from anylane.runs.resolve import resolve
from anylane.runs.room import check_room
from anylane.worlds import find_world

_STAGE_TITLES = {"perception": "Learning to see", "control": "Learning to steer"}


def train(
    recipe: str | os.PathLike[str] | None = None,
    *,
    preset: Preset | None = None,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    on: Simulator | None = None,
    town: str | os.PathLike[str] | None = None,
    server: Mapping[str, Any] | None = None,
    randomization: Layers = None,
    learner: LearnerName | None = None,
    real: str | os.PathLike[str] | None = None,
    dataset: str | os.PathLike[str] | None = None,
    calibration: str | os.PathLike[str] | None = None,
    perception: Mapping[str, Any] | None = None,
    control: Mapping[str, Any] | None = None,
    episodes: int | None = None,
    device: Device = "auto",
    progress: bool = False,
) -> Run:
    """Train a driver from a recipe's name or file, by default `duckie` at the `quick` preset, and return its run.

    `perception` and `control` change fields of those sections, and `learner` is short for one of them. `real` holds
    frames of a real camera, and `dataset` replaces the stream of scenes. `calibration` centres the camera's ranges on
    that of Duckietown's calibration files. `town` is a name or an OpenDRIVE file, and
    `server` has the host, port and timeout of CARLA's. With `resume`, the run in `out` goes on from its last
    checkpoint to the result that it would have had; if it had not begun, it begins.
    """
    if resume and out is None:
        raise UserError("--resume needs --out, the folder of the run to continue")
    run = None if out is None else Run(out)
    stored = run.recipe if run and run.config_file.exists() and resume else None
    if run and run.config_file.exists() and not resume:
        raise UserError(f"{run.folder} already holds a run, which is never overwritten; add --resume or change --out")
    given = {"seed": seed, "on": on, "episodes": episodes, "randomization": randomization, "town": town}
    if learner is not None:
        if (control or {}).get("learner", learner) != learner:
            raise UserError("--learner and --control.learner are the same setting; give one of them")
        control = {**(control or {}), "learner": learner}
    given |= {"perception": perception, "control": control, "server": server}
    given = {name: value for name, value in given.items() if value is not None}
    if calibration is not None:
        from anylane.runs.calibration import camera_ranges

        world = (stored or resolve(recipe, preset, given | {"randomization": None}, None)).world
        if world != "duckie":
            raise UserError(f"a calibration is of a Duckiebot's camera, which the {world} world does not have")
        given["randomization"] = beneath(camera_ranges(calibration), randomization)
    resolved = resolve(recipe, preset, given, stored)
    inputs = Inputs.of(real, dataset)
    if not stored:
        resolved = inputs.bound(resolved)
        inputs.check_readable()
        check_room(resolved, out)
        _check_town(resolved)
    elif run and (any(inputs) or not run.weights_file("perception").exists()):
        _check_same_inputs(inputs, stored)
    chosen_device = choose_device(device)

    run = run if run and stored else Run(new_folder(run and run.folder, resolved.recipe))
    with locked(run.folder), progress_bars(progress) as bars:
        if not stored:
            new_folder(run.folder, resolved.recipe)  # again, now that no other process can begin a run here
        if not stored or resolved.server != stored.server:
            run.write_recipe(resolved)
        if not run.is_finished:
            if progress:
                bars.console.out(
                    f"Training {resolved.recipe}; if stopped, continue with --resume --out {run.folder}",
                    highlight=False,
                )
            if resolved.is_sequential:
                with _training(run, ["perception"], chosen_device, inputs, bars):
                    pass
            with _training(run, resolved.stages, chosen_device, inputs, bars):
                # These take seconds, which pass while the stages train.
                from anylane.driver.export import warm_up
                from anylane.runs.finish import finish

                warm_up()
            finish(run, bars)
    return run


def _check_town(recipe: Recipe) -> None:
    """It is fetched and read once, before the stages would each begin to."""
    if recipe.family == "town" and ("perception" in recipe.stages or not recipe.is_on_server):
        find_world(recipe.world).make(1, town=recipe.town, randomization=recipe.ranges)


def _check_same_inputs(inputs: Inputs, stored: Recipe) -> None:
    if lacking := [name for name in stored.data if not getattr(inputs, name)]:
        raise UserError(f"this run was begun with --{lacking[0]}; give the same again")
    if different := dict(inputs.bound(stored).data.items() ^ stored.data.items()):
        raise UserError(f"cannot resume with another --{min(different)} than this run was begun with")


@contextmanager
def _training(run: Run, stages: Sequence[str], device: str, inputs: Inputs, bars: Progress) -> Iterator[None]:
    """Starts the unfinished stages, and waits for them on the way out. An error or Ctrl-C ends them all."""
    with ThreadPoolExecutor() as watchers, ExitStack() as children:
        watched, grace = [], SERVER_GRACE * run.recipe.is_on_server
        for stage in stages:
            if not run.weights_file(stage).exists():
                arguments = (str(each or "") for each in (run.folder, stage, device, *inputs))
                child = children.enter_context(closing(Child("anylane.runs.stage", *arguments, grace=grace)))
                bar = bars.add_task(_STAGE_TITLES[stage], total=1)
                watched.append(watchers.submit(_watch, child, stage, bars, bar))
        yield
        for watcher in as_completed(watched):
            watcher.result()


def _watch(child: Child, stage: str, bars: Progress, bar: TaskID) -> None:
    for line in child.output:
        bars.update(bar, completed=float(line))
    if child.process.wait():
        raise child.failure(f"training {stage}")
