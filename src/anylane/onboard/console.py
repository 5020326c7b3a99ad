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
        if self._take_terminal():
            self.say(HELP)
        return self

    def __exit__(self, *_: object) -> None:
        if self._settings and self._take_terminal():
            termios.tcsetattr(0, termios.TCSAFLUSH, self._settings)

    def _take_terminal(self) -> bool:
        """Again and again, since a shell takes it back at Ctrl-Z. A job in the background must not touch it."""
        try:
            if os.tcgetpgrp(0) != os.getpgrp():
                return False
            if (mode := termios.tcgetattr(0))[tty.LFLAG] & termios.ICANON:
                self._settings = self._settings or termios.tcgetattr(0)
                mode[tty.IFLAG] &= ~termios.IXON  # so that Ctrl-S is a key like any other
                termios.tcsetattr(0, termios.TCSANOW, mode)
                tty.setcbreak(0)  # which also forgets what was typed before
        except (OSError, termios.error):
            return False
        return True

    def keys(self) -> str:
        """Those pressed since the last call."""
        with suppress(OSError):
            if self._take_terminal() and select.select([0], [], [], 0)[0]:
                return os.read(0, 64).decode(errors="replace").lower()
        return ""

    def say(self, line: str) -> None:
        if line != self._said:
            self._said = line
            with suppress(OSError):
                print(line, file=sys.stderr, flush=True)
