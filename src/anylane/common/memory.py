"""Refuses what would not fit in memory, before the system ends the process for it."""

import psutil

from anylane.common.errors import UserError

_RESERVE = 2**29  # bytes, for networks and batches


def check_fits(size: int, what: str, remedy: str) -> None:
    if size > (free := max(psutil.virtual_memory().available - _RESERVE, 0)):
        raise UserError(f"{what} needs {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are free; {remedy}")


def check_replay(steps: int, step_bytes: int) -> None:
    check_fits(steps * step_bytes, f"a replay of {steps:,} steps", "lower --control.replay")
