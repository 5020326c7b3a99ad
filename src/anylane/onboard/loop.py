"""A drive's loop: from the robot's topics and the keys, through the supervisor, to the wheels."""

from __future__ import annotations

import math
import time
from collections import deque
from functools import partial
from typing import TYPE_CHECKING, Any

from . import topics
from .gate import INSISTING, STOP
from .senses import Beat, Frame, Senses
from .supervisor import Supervisor
from .wheels import TICKS_PER_TURN, Encoder

if TYPE_CHECKING:
    from .console import Console
    from .logbook import Logbook
    from .programs import Program
    from .recorder import Recorder
    from .ros import Node

_PERIOD = 0.025  # s at most between requests


def loop(
    node: Node, program: Program, senses: Senses, console: Console, logbook: Logbook, recorder: Recorder | None
) -> None:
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
