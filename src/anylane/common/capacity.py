"""Refuses what would not fit in memory or on disk, before the work begins."""

import os
import shutil

import psutil

from anylane.common.errors import UserError
from anylane.onboard.folders import user_path

_RESERVE = 2**29  # bytes, for networks and batches


def check_fits(size: int, what: str, remedy: str) -> None:
    available = psutil.virtual_memory().available
    _check(size, available - min(_RESERVE, available // 2), what, "memory", remedy)


def check_replay(steps: int, step_bytes: int) -> None:
    check_fits(steps * step_bytes, f"a replay of {steps:,} steps", "lower --control.replay")


def check_disk(out: str | os.PathLike[str] | None, size: int, what: str, remedy: str) -> None:
    """`out` need not exist yet."""
    folder = user_path(out or "runs").absolute()
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    _check(size, shutil.disk_usage(nearest).free, what, f"disk in {nearest}", f"{remedy}, or change --out")


def _check(size: int, free: int, what: str, where: str, remedy: str) -> None:
    if size > free:
        raise UserError(f"{what} needs {_amount(size)} of {where}, and {_amount(free)} are free; {remedy}")


def _amount(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
