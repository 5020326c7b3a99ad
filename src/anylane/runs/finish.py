"""From trained weights to the driver file, its evaluation, a video and the report."""

from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, as_completed
from typing import Any

from rich.progress import Progress

from anylane.common.compiled import Array
from anylane.common.files import write_atomically
from anylane.driver.export import export
from anylane.driver.file import DriverFile
from anylane.driver.module import Driver
from anylane.evaluation.behaviour import study_behaviour
from anylane.evaluation.courses import Course
from anylane.evaluation.protocol import evaluate
from anylane.randomization.settings import Layers
from anylane.reports.behaviour import behaviour_plots
from anylane.reports.drive import film_drive, sample_estimates
from anylane.reports.page import SHEETS, camera_parts, run_page
from anylane.reports.race import film_race, sample_race_estimates
from anylane.runs.folder import Run
from anylane.worlds.racing.parameters import GYMNASIUM
from anylane.worlds.racing.world import RacingWorld
from anylane.worlds.wheeled.world import WheeledWorld

# The same for every run, whatever it trained under
_LANE_CONDITIONS: dict[str, Layers] = {"nominal": "none", "half_speed": {"speed_scale": 0.5}, "randomized": "all"}
_RACE_CONDITIONS: dict[str, Layers] = {"nominal": "none", "random_colours": GYMNASIUM, "randomized": "all"}


class _Stoppable(DriverFile):
    """Lets Ctrl-C end the threads that are driving with it."""

    is_stopped = False

    def run(self, *arguments: Any, **options: Any) -> dict[str, Array]:
        if self.is_stopped:
            raise CancelledError
        return super().run(*arguments, **options)


def finish(run: Run, bars: Progress, threads: int = 2) -> None:
    recipe, driver = run.recipe, run.load_driver()
    is_racing = recipe.world == "racing"
    conditions = _RACE_CONDITIONS if is_racing else _LANE_CONDITIONS
    bar = bars.add_task("Testing, reporting", total=len(conditions) + 3)
    export(driver, run.driver_file, recipe.world, (RacingWorld if is_racing else WheeledWorld).rate)
    file = _Stoppable(run)
    bars.advance(bar)

    # ONNX Runtime and the kernels release the interpreter lock, so threads use both cores.
    with ThreadPoolExecutor(threads) as pool:
        showing = pool.submit(_show, run, driver, file)
        scoring = {
            name: pool.submit(evaluate, file, randomization=randomization, episodes=recipe.episodes)
            for name, randomization in conditions.items()
        }
        jobs: list[Future[Any]] = [showing, *scoring.values()]
        try:
            for _ in as_completed(jobs):
                bars.advance(bar)
        finally:
            file.is_stopped = True
    results, shown = {name: job.result() for name, job in scoring.items()}, showing.result()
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


def _show(run: Run, driver: Driver, file: DriverFile) -> dict[str, Any]:
    """A video and what the camera sees, or without a camera, plots of a drive."""
    if not driver.has_camera:
        return behaviour_plots({"": study_behaviour(file, Course.of(file), seed=0)})
    film, sample = (film_race, sample_race_estimates) if file.world == "racing" else (film_drive, sample_estimates)
    video = film(file, driver.encoder, episodes=min(run.recipe.episodes, 4))
    write_atomically(run.video_file, video)
    sheets = {name: run.sheet_file(name).read_bytes() for name in SHEETS if run.sheet_file(name).exists()}
    samples = sample(driver.encoder, run.recipe.ranges)
    return camera_parts(samples, run.validation, sheets, driver.encoder.method.views, video)
