"""The ROS 1 node that drives a robot, or measures it."""

from __future__ import annotations

import json
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Mapping, NamedTuple

from . import topics
from .errors import UserError
from .flags import main
from .folders import new_folder
from .senses import Senses
from .wheels import Kinematics

if TYPE_CHECKING:
    from .console import Console
    from .ros import Node


def _option(default: Any, words: str) -> Any:
    return field(default=default, metadata={"help": words})


@dataclass(frozen=True)
class DriveOptions:
    robot: str = field(metadata={"help": "The robot's name, with which its topics begin."})
    speed_scale: float = _option(0.5, "Factor on both duties. Wheels slip at 1.")
    gain: float | None = _option(None, "In place of the robot's calibration.")
    trim: float | None = _option(None, "In place of the robot's calibration. Positive steers left.")
    radius: float | None = _option(None, "Of the wheels in m, in place of the robot's calibration.")
    wheel_distance: float | None = _option(None, "The virtual one in m, from identify, for drivers that read encoders.")
    record: bool = _option(False, "Save the camera, the commands and the encoders as a bag.")
    measure: bool = _option(False, "Instead of following a lane, run straights and turns, and save a bag to identify.")
    distance: float = _option(1.0, "With --measure, the metres to roll the robot by hand. 0 skips that.")
    out: str | None = _option(None, "The folder for the log; by default a new one under runs/.")


class Drive(NamedTuple):
    folder: Path
    figures: dict[str, float | None]
    bag: Path | None


def run_drive(driver: Path | None, options: DriveOptions) -> Drive:
    """Until a key or a signal ends it, or the measuring is done. Only measuring needs no `driver`."""
    from .console import Console
    from .logbook import Logbook
    from .loop import loop
    from .measuring import Measuring
    from .model import Model
    from .pilot import Pilot
    from .programs import Following

    if driver is None and not options.measure:
        raise UserError("name the run to drive with, or add --measure")
    if model := None if driver is None or options.measure else Model(driver):
        model.check_for_robot()
    from .ros import Node

    with ExitStack() as stack:
        node = stack.enter_context(Node(options.robot, "anylane_driver"))
        console, senses = stack.enter_context(Console()), Senses()
        kinematics = _kinematics(node, options, console)
        measuring = Measuring(kinematics, options.distance)
        program = Following(Pilot(model, kinematics, options.speed_scale)) if model else measuring
        folder = new_folder(options.out, "measure" if options.measure else "drive")
        bag, recorder = folder / "drive.bag" if options.record or options.measure else None, None
        if bag:
            from .recorder import Recorder

            recorder = stack.enter_context(closing(Recorder(bag, node, options.record)))
            recorder.note(kinematics)
            stack.callback(lambda note: note(measuring.kinematics), recorder.note)
        file = stack.enter_context((folder / "drive.csv").open("w", buffering=1, newline=""))
        logbook = Logbook(file, senses, kinematics.radius, time.monotonic())
        try:
            loop(node, program, senses, console, logbook, recorder)
        finally:
            (folder / "drive.json").write_text(json.dumps(logbook.figures(), indent=1))
    if recorder and recorder.trouble:
        raise UserError(f"{bag}: {recorder.trouble}")
    return Drive(folder, logbook.figures(), bag)


def _kinematics(node: Node, options: DriveOptions, console: Console) -> Kinematics:
    """Commands to the wheels bypass the robot's own node for this."""
    theirs = {name: value for name, value in node.parameters(topics.KINEMATICS).items() if name in Kinematics._fields}
    ours = {name: value for name, value in vars(options).items() if name in Kinematics._fields and value is not None}
    kinematics = Kinematics(**{**theirs, **ours}).checked()
    remark = f", since {node.path(topics.KINEMATICS)} has no calibration" * (not theirs and not ours)
    console.say(f"Gain {kinematics.gain:g} and trim {kinematics.trim:g}{remark}.")
    return kinematics


def figure_rows(figures: Mapping[str, float | None]) -> list[str]:
    return [f"{name:24}{value:.4g}" for name, value in figures.items() if value is not None]


def drive(options: DriveOptions) -> None:
    """Drive a Duckiebot with the driver file of this folder. It starts stopped, and needs the relay on the robot."""
    result = run_drive(Path(__file__).parent.parent, options)
    print(*figure_rows(result.figures), f"Log     {result.folder}", sep="\n")


if __name__ == "__main__":
    main(drive, DriveOptions)
