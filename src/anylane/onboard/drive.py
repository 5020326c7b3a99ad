"""The ROS 1 node that drives a robot, or measures it."""

from __future__ import annotations

import json
import math
import time
from collections import deque
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Mapping, NamedTuple

from . import topics
from .errors import UserError
from .flags import main
from .folders import new_folder
from .gate import INSISTING, STOP
from .senses import Beat, Frame, Senses
from .wheels import TICKS_PER_TURN, Encoder, Kinematics

if TYPE_CHECKING:
    from .console import Console
    from .logbook import Logbook
    from .programs import Program
    from .recorder import Recorder
    from .ros import Node

_PERIOD = 0.025  # s at most between requests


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
            _loop(node, program, senses, console, logbook, recorder)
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


def _listen(node: Node, senses: Senses, words: deque[str]) -> None:
    """`words` takes a go as nothing, and a stop as its cause."""
    earlier = set(node.other_publishers(topics.GO))

    def on_beat(message: Any) -> None:
        senses.beat = Beat(message.header.stamp.to_sec(), time.monotonic(), message.is_blocked, message.is_obeying)

    def on_frame(message: Any) -> None:
        senses.frame = Frame(message.data, message.header.stamp.to_sec(), time.monotonic())
        senses.news.set()

    def on_tick(encoder: Encoder, message: Any) -> None:
        encoder.add(message.header.stamp.to_sec(), math.tau * message.data / (message.resolution or TICKS_PER_TURN))

    def on_word(word: str) -> None:
        words.append(word)
        senses.news.set()

    def on_go(message: Any) -> None:
        """A latching sender repeats its last word to each new listener, however long ago it said that."""
        sender = message._connection_header
        is_repeated = sender.get("latching") == "1" and sender.get("callerid") in earlier
        earlier.discard(sender.get("callerid"))
        if not (message.data and is_repeated):
            on_word("" if message.data else "told to stop")

    node.subscribe(topics.GO, on_go)
    # Its release stops too, since one that was pressed before the relay began is unknown to all but the wheels.
    node.subscribe(topics.EMERGENCY_STOP, lambda _: on_word("the emergency stop"))
    node.subscribe(topics.CAMERA, on_frame)
    for topic, encoder in zip(topics.TICKS, senses.encoders):
        node.subscribe(topic, partial(on_tick, encoder))
    node.subscribe(topics.BEAT, on_beat)


def _loop(
    node: Node, program: Program, senses: Senses, console: Console, logbook: Logbook, recorder: Recorder | None
) -> None:
    from .supervisor import Supervisor

    supervisor, last_going, is_loud = Supervisor(program, senses), -math.inf, False
    words: deque[str] = deque()
    # Only zeros go straight to the wheels, since the relay may have died unnoticed.
    request, wheels = node.publisher(topics.REQUEST), node.publisher(topics.WHEELS)
    _listen(node, senses, words)

    def send(duties: tuple[float, float]) -> None:
        request(max(senses.beat.stamp, 0), vel_left=duties[0], vel_right=duties[1])
        if duties == STOP:
            wheels(time.time())

    try:
        while not (node.ending or program.is_finished or (recorder and recorder.trouble)):
            senses.news.wait(_PERIOD)
            senses.news.clear()
            if "q" in (keys := console.keys()):
                break
            words.extend("" if key == "g" else "told to stop" for key in keys)
            while words:
                supervisor.stop(word) if (word := words.popleft()) else supervisor.go(time.monotonic())
            duties = supervisor.duties(time.monotonic())
            if supervisor.is_going or is_loud:
                send(duties)
            # After a stop it repeats its zeros, and then falls silent, so that a joystick works.
            last_going = time.monotonic() if supervisor.is_going else last_going
            is_loud = time.monotonic() - last_going < INSISTING
            logbook.add(supervisor, duties, *program.used(), time.monotonic())
            console.say(supervisor.status)
    finally:
        if supervisor.is_going or is_loud:
            send(STOP)
    console.say(f"Ended: {node.ending}." if node.ending else "Ended.")


def figure_rows(figures: Mapping[str, float | None]) -> list[str]:
    return [f"{name:24}{value:.4g}" for name, value in figures.items() if value is not None]


def drive(options: DriveOptions) -> None:
    """Drive a Duckiebot with the driver file of this folder. It starts stopped, and needs the relay on the robot."""
    result = run_drive(Path(__file__).parent.parent, options)
    print(*figure_rows(result.figures), f"Log     {result.folder}", sep="\n")


if __name__ == "__main__":
    main(drive, DriveOptions)
