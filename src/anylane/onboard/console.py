"""The terminal of a drive: single keys in, and a line out whenever the state changes."""

from __future__ import annotations

import os
import select
import sys
import termios
import tty
from contextlib import suppress
from typing import Any

HELP = "Keys: g goes, q quits, and any other stops."


class Console:
    def __init__(self) -> None:
        self._said = ""
        self._settings: list[Any] | None = None

    def __enter__(self) -> Console:
        # A job in the background would be suspended for touching its terminal.
        with suppress(OSError):
            if os.tcgetpgrp(0) == os.getpgrp():
                self._settings = termios.tcgetattr(0)
                tty.setcbreak(0)  # which also forgets what was typed before
                self.say(HELP)
        return self

    def __exit__(self, *_: object) -> None:
        if self._settings:
            with suppress(termios.error):  # after a hang-up
                termios.tcsetattr(0, termios.TCSAFLUSH, self._settings)

    def keys(self) -> str:
        """Those pressed since the last call. A terminal that is gone says q."""
        if not self._settings or not select.select([0], [], [], 0)[0]:
            return ""
        with suppress(OSError):
            return os.read(0, 64).decode(errors="replace").lower() or "q"
        return "q"

    def say(self, line: str) -> None:
        if line != self._said:
            self._said = line
            with suppress(OSError):
                print(line, file=sys.stderr, flush=True)
