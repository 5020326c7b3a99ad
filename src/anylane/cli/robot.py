"""The commands that lead onto a robot."""

import json as json_module
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import tyro

from anylane.cli.flags import CalibrationFlag, OutFlag, RandomizationFlag, unless_given
from anylane.cli.output import print_figures, print_next
from anylane.onboard import relay as relaying
from anylane.onboard.drive import DriveOptions, figure_rows, run_drive

_Run = Annotated[Path, tyro.conf.arg(metavar="RUN")]


def replay(
    run: _Run,
    source: Annotated[Path, tyro.conf.arg(metavar="SOURCE")],
    /,
    *,
    rate: Annotated[float | None, unless_given("they are separate moments")] = None,
    calibration: CalibrationFlag = None,
    out: OutFlag = None,
) -> None:
    """Run a driver on a real camera's footage, and say whether its training covers that room.

    Args:
        run: A run folder or a driver file.
        source: A picture, a video, a ROS 1 bag, an MCAP file, or a folder of them.
        rate: How many pictures make a second, where they are consecutive.
        calibration: The camera's, to draw the lane more exactly.
        out: The folder to write.
    """
    from anylane.robot.replay import replay

    result = replay(run, source, rate=rate, calibration=calibration, out=out, progress=True)
    print(result.finding, f"Video   {result.folder / 'replay.mp4'}", f"Report  {result.report_file}", sep="\n")
    if file := result.randomization_file:
        print_next(run, "duckie", file)


def identify(
    bags: Annotated[list[Path], tyro.conf.arg(metavar="BAG...")],
    /,
    *,
    gain: Annotated[float | None, unless_given("as recorded by `drive`, or 1")] = None,
    out: OutFlag = None,
) -> None:
    """Fit the motors' model to a robot's logs, and write ranges that are centred on it.

    Args:
        bags: ROS 1 bags or MCAP files of one robot, with its wheel commands and encoders, or folders of them.
        gain: The one that `drive` will apply.
        out: The folder to write.
    """
    from anylane.robot.identify import COLUMNS, identify

    result = identify(bags, gain=gain, out=out)
    print_figures(COLUMNS, result.rows)
    print(result.finding, *result.caveats, f"Report  {result.report_file}", sep="\n")
    print("Next   ", shlex.join(["anylane", "train", "--randomization", str(result.randomization_file)]))
    print("Then    anylane drive RUN --robot NAME", result.drive_words)


def export(run: _Run, /, *, out: OutFlag = None) -> None:
    """Write a folder that drives a Duckiebot by itself, on Python 3.8.

    Args:
        run: A run folder or a driver file.
        out: The folder to write.
    """
    from anylane.robot.export import export

    print(f"Folder  {(folder := export(run, out=out))}", f"Read    {folder / 'README.md'}", sep="\n")


def drive(
    run: Annotated[Path | None, unless_given("none, which only --measure allows", "RUN")] = None,
    /,
    *,
    options: Annotated[DriveOptions, tyro.conf.arg(name="")],
) -> None:
    """Drive a Duckiebot over ROS 1. It starts stopped, and needs the relay on the robot.

    Args:
        run: A run folder or a driver file.
    """
    result = run_drive(run, options)
    _print(result.figures)
    print(f"Log     {result.folder}")
    if result.bag:
        command = ["identify"] if options.measure else ["replay", str(run)]
        print("Next   ", shlex.join(["anylane", *command, str(result.bag)]))


def relay(options: Annotated[relaying.RelayOptions, tyro.conf.arg(name="")]) -> None:
    """Guard a robot's wheels: zero them when the driver falls silent. On a real one, run the exported relay there."""
    relaying.relay(options)


def virtual_robot(
    *,
    robot: str = "virtual",
    map: Annotated[str | None, unless_given("a generated town")] = None,
    randomization: RandomizationFlag,
    seed: int = 0,
    jitter: float = 0.3,
    drops: float = 0.1,
    seconds: Annotated[float | None, unless_given("until Ctrl-C")] = None,
    json: bool = False,
) -> None:
    """Serve the Duckie world on a Duckiebot's ROS 1 topics, to rehearse without hardware.

    Args:
        robot: Its name, with which its topics begin.
        map: A map's file or name.
        seed: Chooses the town, the start and what is randomized.
        jitter: The share by which the time between frames varies.
        drops: The share of frames that are lost.
        seconds: End after it has moved for so long.
        json: Print the closing figures as JSON.
    """
    from anylane.robot.virtual import virtual_robot

    trip = virtual_robot(
        robot=robot, map=map, randomization=randomization, seed=seed, jitter=jitter, drops=drops, seconds=seconds
    )
    print(json_module.dumps(trip._asdict())) if json else _print(trip._asdict())


def _print(figures: Mapping[str, float | None]) -> None:
    print(*figure_rows(figures), sep="\n")
