"""One function for each command. Their signatures and docstrings are the flags and the help."""

import json as json_module
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import tyro
from rich.table import Table

from anylane.bridges import Server, Simulator
from anylane.cli.flags import (
    CalibrationFlag,
    OutFlag,
    RandomizationFlag,
    RepeatedFlag,
    WorldFlag,
    given,
    optional_flags,
    pairs,
    unless_given,
)
from anylane.cli.output import print_figures, print_metrics, print_next, print_parameters, print_table
from anylane.common.errors import UserError
from anylane.control.settings import ControlSettings, LearnerName
from anylane.perception.settings import PerceptionSettings
from anylane.runs.built_in import RECIPES
from anylane.runs.recipes import Preset

if TYPE_CHECKING:
    from anylane.runs.folder import Run

_USUAL = RECIPES["duckie"].presets["quick"]
PerceptionFlags = optional_flags(PerceptionSettings, "duckie", _USUAL["perception"])
ControlFlags = optional_flags(ControlSettings, "duckie", _USUAL["control"])
ServerFlags = optional_flags(Server, "default", {})
_FAILURES_SHOWN = 12


def train(
    recipe: Annotated[str | None, unless_given("duckie", "[RECIPE]")] = None,
    /,
    *,
    preset: Annotated[Preset | None, unless_given("quick")] = None,
    seed: Annotated[int | None, unless_given("0")] = None,
    out: OutFlag = None,
    resume: bool = False,
    on: Annotated[Simulator | None, unless_given("own")] = None,
    town: Annotated[str | None, unless_given("a generated one")] = None,
    randomization: RandomizationFlag,
    learner: Annotated[LearnerName | None, unless_given("the recipe's")] = None,
    real: Annotated[Path | None, unless_given("none", "PATH")] = None,
    dataset: Annotated[Path | None, unless_given("a stream of fresh scenes", "DIR")] = None,
    calibration: CalibrationFlag = None,
    episodes: Annotated[int | None, unless_given("the preset's")] = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    perception: PerceptionFlags,  # type: ignore[valid-type]
    control: ControlFlags,  # type: ignore[valid-type]
    server: ServerFlags,  # type: ignore[valid-type]
) -> None:
    """Train a driver, and write its run folder.

    Args:
        recipe: A name from `anylane list recipes`, or a YAML file.
        preset: The size of the networks and budgets.
        seed: The same seed on the same machine gives the same driver.
        out: The run folder.
        resume: Continue the interrupted run in --out.
        on: The simulator to train in. The official one is a hundred times slower.
        town: For the town world: a name such as Town03, or an OpenDRIVE file.
        learner: What trains the controller, or a classical one to tune. It brings its own budget.
        real: Pictures, videos or ROS bags from a real camera, for the report. vae-real also trains on them.
        dataset: From `anylane collect`, for perception to train on.
        calibration: A robot's calibrations folder or its camera_intrinsic file, to centre the camera's ranges on.
        episodes: For each condition of the closing evaluation.
        device: Where the networks train.
    """
    from anylane.runs.pipeline import train

    run = train(
        recipe,
        preset=preset,
        seed=seed,
        out=out,
        resume=resume,
        on=on,
        town=town,
        server=given(server),
        learner=learner,
        real=real,
        dataset=dataset,
        calibration=calibration,
        randomization=randomization,
        perception=given(perception),
        control=given(control),
        episodes=episodes,
        device=device,
        progress=True,
    )
    _print_run(run)


def combine(
    perception: Annotated[Path, tyro.conf.arg(metavar="PERCEPTION_RUN")],
    control: Annotated[Path, tyro.conf.arg(metavar="CONTROL_RUN")],
    /,
    *,
    out: OutFlag = None,
) -> None:
    """Join one run's perception to another's controller, as a new run.

    Args:
        perception: The run whose encoder is taken.
        control: The run whose controller is taken.
        out: The run folder.
    """
    from anylane.runs.combine import combine

    _print_run(run := combine(perception, control, out=out, progress=True))
    if not run.recipe.has_camera:
        print("It takes the true state and no frame. For a camera driver, name the run with the encoder first.")


def linearize(run: Annotated[Path, tyro.conf.arg(metavar="RUN")], /, *, out: OutFlag = None) -> None:
    """Fit a linear controller to a run's, as a new run.

    Args:
        run: The run to imitate.
        out: The run folder.
    """
    from anylane.runs.linearize import linearize

    fitted = linearize(run, out=out, progress=True)
    print(f"The fit explains {fitted.curve('control')[-1]['explained_pct']:.1f}% of the steering's variance.")
    _print_run(fitted)


def compare(
    runs: Annotated[list[Path], tyro.conf.arg(metavar="RUN...")],
    /,
    *,
    world: WorldFlag = None,
    map: Annotated[str | None, unless_given("generated roads")] = None,
    randomization: RandomizationFlag,
    seed: int = 0,
    out: OutFlag = None,
) -> None:
    """Plot several drivers on one track, and how each steers by what it sees.

    Args:
        runs: Run folders or driver files.
        map: A map's file or name.
        seed: Chooses the episodes.
        out: The folder to write.
    """
    from anylane.runs.compare import compare

    print("Report ", compare(runs, world=world, map=map, randomization=randomization, seed=seed, out=out))


def _print_run(run: "Run") -> None:
    print_metrics({name.replace("_", " "): result["summary"] for name, result in run.metrics.items()})
    for name, file in {"Driver": run.driver_file, "Video": run.video_file, "Report": run.report_file}.items():
        if file.exists():
            print(f"{name:8}{file}")


def evaluate(
    run: Annotated[Path, tyro.conf.arg(metavar="RUN")],
    /,
    *,
    world: WorldFlag = None,
    on: Simulator = "own",
    map: RepeatedFlag,
    town_seed: Annotated[int | None, unless_given("held-out towns")] = None,
    randomization: RandomizationFlag,
    episodes: int = 48,
    seed: int = 0,
    size: Annotated[tuple[int, int] | None, unless_given("what suits the driver", "HEIGHT WIDTH")] = None,
    json: bool = False,
    server: ServerFlags,  # type: ignore[valid-type]
) -> None:
    """Score a driver on a fixed list of episodes, without randomization unless asked.

    Args:
        run: A run folder or a driver file.
        on: Our simulator, or the official one: Duckietown's, Gymnasium's CarRacing or a CARLA server.
        map: A map's or a town's file or name. Without it generated ones, or in the official simulator the thesis's.
        town_seed: Chooses another set of generated towns.
        episodes: In all, dealt to the maps in turn.
        seed: Chooses the episodes.
        size: Of the frames that the simulator draws.
        json: Print every figure, for each episode too, as JSON.
    """
    from anylane.evaluation.protocol import evaluate

    result = evaluate(
        run,
        world=world,
        on=on,
        map=map,
        town_seed=town_seed,
        randomization=randomization,
        episodes=episodes,
        seed=seed,
        size=size,
        server=given(server),
        progress=not json,
    )
    if json:
        print(json_module.dumps(result.as_dict()))
        return
    print_metrics({"all": result.summary, **(result.maps if len(result.maps) > 1 else {})})
    endings = ", ".join(f"{count} {ending.replace('_', ' ')}" for ending, count in result.endings.items())
    print(f"World: {result.world}. Simulator: {result.on}. Randomization: {result.randomization}. Endings: {endings}.")


def stress(
    run: Annotated[Path, tyro.conf.arg(metavar="RUN")],
    /,
    *,
    parameter: RepeatedFlag,
    world: WorldFlag = None,
    randomization: RandomizationFlag,
    map: RepeatedFlag,
    episodes: int = 12,
    seed: int = 0,
    out: OutFlag = None,
    jobs: Annotated[int | None, unless_given("one for each core")] = None,
) -> None:
    """Find which parameter breaks a driver and at what value, and write ranges that train past it.

    Args:
        run: A run folder or a driver file.
        parameter: A parameter or a group to sweep. Without it, all are.
        map: A map's file or name. Without it, generated towns.
        episodes: For each value that decides a failure.
        seed: Chooses the episodes.
        out: The folder to write.
        jobs: Processes to use.
    """
    from anylane.runs.stress import stress
    from anylane.sweeps.result import COLUMNS

    options: dict[str, Any] = {"randomization": randomization, "map": map, "episodes": episodes, "seed": seed}
    result = stress(run, parameters=parameter, world=world, out=out, jobs=jobs, progress=True, **options)
    if result.failures:
        print_figures(COLUMNS, (result.row(failure) for failure in result.failures[:_FAILURES_SHOWN]))
    print(*filter(None, (result.finding, result.caveat)), f"Report  {result.report_file}", sep="\n")
    if result.wider:
        print_next(run, result.setup.course.world, result.randomization_file)


def study(
    name_or_file: Annotated[str, tyro.conf.arg(metavar="NAME_OR_FILE")],
    /,
    *,
    preset: Annotated[Preset | None, unless_given("each arm's")] = None,
    out: OutFlag = None,
    jobs: Annotated[int | None, unless_given("one for each core")] = None,
    ray: Annotated[str | None, unless_given("this machine", "ADDRESS")] = None,
    data: Annotated[RepeatedFlag, tyro.conf.arg(metavar="NAME=PATH")],
) -> None:
    """Train several arms on several seeds, test them all alike, and report with error bars.

    Args:
        name_or_file: A name from `anylane list studies`, or a YAML file.
        preset: For every arm. With smoke, there are also fewer seeds and episodes.
        out: The study's folder. Where it holds a study, only the work that it lacks is done.
        jobs: How many run at once, on one thread each.
        ray: An existing Ray cluster to run on: HOST:PORT, ray://HOST:PORT or auto.
        data: A file or folder that the study calls $NAME.
    """
    from anylane.studies.pipeline import study

    result = study(name_or_file, preset=preset, out=out, jobs=jobs, ray=ray, data=pairs(data), progress=True)
    for table in result.tables:
        rows = ([arm, *(cell.in_lines() for cell in cells)] for arm, cells in table.rows.items())
        print_figures(["", *table.columns], rows, table.title)
    print(result.findings[0], *result.caveats, f"Report  {result.report_file}", sep="\n")
    if result.failures:
        raise UserError(
            f"the study has {len(result.failures)} failure(s); mend the cause and run it with --out {result.folder}"
        )


def collect(
    world: Annotated[str, tyro.conf.arg(metavar="[WORLD]")] = "duckie",
    /,
    *,
    scenes: Annotated[int | None, unless_given("20000")] = None,
    validation_scenes: Annotated[int | None, unless_given("a tenth as many")] = None,
    on: Annotated[Simulator | None, unless_given("own")] = None,
    map: RepeatedFlag,
    validation_map: RepeatedFlag,
    randomization: RandomizationFlag,
    size: Annotated[tuple[int, int] | None, unless_given("120 160", "HEIGHT WIDTH")] = None,
    seed: Annotated[int | None, unless_given("0")] = None,
    out: OutFlag = None,
    resume: bool = False,
    jobs: Annotated[int | None, unless_given("one for each core")] = None,
) -> None:
    """Store labelled scenes in three renderings, by default under visual randomization.

    Args:
        world: A name from `anylane list worlds`.
        scenes: For training.
        validation_scenes: From other maps.
        on: Our simulator, or the official Duckietown one.
        map: A map's file or name. Without it, generated towns, or four official maps in the official simulator.
        validation_map: The same for validation.
        size: Of the frames.
        seed: Chooses the training scenes.
        out: The dataset's folder.
        resume: Finish the interrupted dataset in --out.
        jobs: Processes to use.
    """
    from anylane.datasets.collect import collect

    counts: dict[str, Any] = {"scenes": scenes, "validation_scenes": validation_scenes, "size": size, "jobs": jobs}
    places: dict[str, Any] = {"on": on, "map": map, "validation_map": validation_map, "randomization": randomization}
    dataset = collect(world, seed=seed, out=out, resume=resume, progress=True, **counts, **places)
    megabytes = sum(file.stat().st_size for file in dataset.folder.iterdir()) / 1e6
    print(f"Dataset  {dataset.folder} ({megabytes:,.0f} MB)")
    if dataset.header.size >= PerceptionSettings().frame_size:
        print("Next    ", shlex.join(["anylane", "train", "sup-can", "--dataset", str(dataset.folder)]))


def preview(
    world: Annotated[str, tyro.conf.arg(metavar="[WORLD]")] = "duckie",
    /,
    *,
    randomization: RandomizationFlag,
    map: Annotated[str | None, unless_given("generated towns")] = None,
    seed: int = 0,
    video: bool = False,
    out: OutFlag = None,
) -> None:
    """Draw a contact sheet of a randomization, by default all.

    Args:
        world: A name from `anylane list worlds`.
        map: A map's file or name.
        seed: Chooses the scenes.
        video: Also film the scenes being driven.
        out: The folder to write.
    """
    from anylane.reports.preview import preview

    print(*preview(world, randomization=randomization, map=map, seed=seed, video=video, out=out), sep="\n")


def list_(topic: Literal["all", "recipes", "studies", "worlds", "maps", "parameters"] = "all", /) -> None:
    """List the recipes, the bundled studies, the worlds, the installed maps and the parameters.

    Args:
        topic: Which table.
    """
    from anylane.listing import catalogue

    for title, rows in catalogue().items():
        if topic not in ("all", title):
            continue
        if not rows:
            print(f"No {title} are installed.")
        elif title == "parameters":
            print_parameters(rows)
        else:
            print_table(Table(*rows[0], title=title), map(dict.values, rows))
