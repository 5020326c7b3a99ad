"""From trained weights to the driver file, its evaluation, a video and the report."""

from collections.abc import Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, as_completed
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from rich.progress import Progress

from anylane.common.compiled import Array
from anylane.common.files import write_atomically
from anylane.driver.export import export
from anylane.driver.file import DriverFile
from anylane.driver.module import Driver
from anylane.evaluation.behaviour import study_behaviour
from anylane.evaluation.courses import COURSES, make_course
from anylane.evaluation.protocol import evaluate
from anylane.reports.behaviour import behaviour_plots
from anylane.reports.films import FILMS
from anylane.reports.films.base import Subject
from anylane.reports.page import SHEETS, camera_parts, run_page
from anylane.runs.folder import Run
from anylane.runs.recipes import Recipe
from anylane.worlds import find_world
from anylane.worlds.town.roads.sources import load_town
from anylane.worlds.town.settings import VEHICLES


class _Stoppable(DriverFile):
    """Lets Ctrl-C end the threads that are driving with it."""

    is_stopped = False

    def run(self, *arguments: Any, **options: Any) -> dict[str, Array]:
        if self.is_stopped:
            raise CancelledError
        return super().run(*arguments, **options)


def assemble(run: Run, recipe: Recipe, stage_files: Iterable[Path], bars: Progress, threads: int = 2) -> None:
    """Finish a run whose stages were trained elsewhere."""
    for file in stage_files:
        write_atomically(run.folder / file.name, file.read_bytes())
    run.write_recipe(recipe)  # last, so that --resume could never train a missing part
    finish(run, bars, threads)


def finish(run: Run, bars: Progress, threads: int = 2) -> None:
    recipe, driver = run.recipe, run.load_driver()
    conditions, town = COURSES[recipe.family].conditions, _own_town(recipe)
    bar = bars.add_task("Testing, reporting", total=len(conditions) + 3)
    export(driver, run.driver_file, recipe.world, resolve_name(find_world(recipe.world).world_class).rate)
    file = _Stoppable(run)
    bars.advance(bar)

    # ONNX Runtime and the kernels release the interpreter lock, so threads use both cores.
    with ThreadPoolExecutor(threads) as pool:
        showing = pool.submit(_show, run, driver, file)
        scoring = {
            name: pool.submit(evaluate, file, map=town, randomization=randomization, episodes=recipe.episodes)
            for name, randomization in [*conditions.items()][::-1]  # the slowest first
        }
        jobs: list[Future[Any]] = [showing, *scoring.values()]
        try:
            for _ in as_completed(jobs):
                bars.advance(bar)
        finally:
            file.is_stopped = True
    results, shown = {name: scoring[name].result() for name in conditions}, showing.result()
    run.write_metrics({name: result.as_dict() for name, result in results.items()})

    page = run_page(
        title=recipe.title,
        results=results,
        curves={stage: run.curve(stage) for stage in recipe.stages},
        camera=shown if driver.has_camera else None,
        behaviour=None if driver.has_camera else shown,
        gains=driver.controller.named_gains(),
        randomization=recipe.ranges,
        settings=recipe.model_dump(mode="json", exclude={"randomization"}),
    )
    write_atomically(run.report_file, page)
    bars.advance(bar)


def _own_town(recipe: Recipe) -> str | None:
    """Where it is tested. In a generated town if its own is a server's, or too small for the test's traffic."""
    return recipe.town if recipe.town and not recipe.is_on_server and load_town(recipe.town).room >= VEHICLES else None


def _show(run: Run, driver: Driver, file: DriverFile) -> dict[str, Any]:
    """A video and what the camera sees, or without a camera, plots of a drive."""
    if not driver.has_camera:
        return behaviour_plots({"": study_behaviour(file, make_course(file), seed=0)})
    recipe, maker = run.recipe, FILMS[run.recipe.family]
    subject = Subject(file, driver.encoder, recipe.ranges, _own_town(recipe), recipe.episodes)
    video, samples = maker.film(subject), maker.samples(subject)
    write_atomically(run.video_file, video)
    sheets = {name: run.sheet_file(name).read_bytes() for name in SHEETS if run.sheet_file(name).exists()}
    return camera_parts(samples, run.validation, sheets, driver.encoder.method.views, video)
