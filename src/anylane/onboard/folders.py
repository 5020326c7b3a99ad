"""Folders for output, which never overwrite work."""

from __future__ import annotations

import itertools
import os
from datetime import datetime
from pathlib import Path

from .errors import UserError

LOCK_NAME = ".lock"


def user_path(written: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. Pathlib's own way fails on a name that merely begins with it."""
    if "\0" in str(written):
        raise UserError(f"{written!r} is no file's name")
    return Path(os.path.expanduser(written))  # noqa: PTH111


def check_new(out: str | os.PathLike[str] | None) -> None:
    """Before long work, whose folder is made only at its end."""
    folder = None if out is None else user_path(out)
    if folder and folder.exists() and (not folder.is_dir() or any(map(_is_work, folder.iterdir()))):
        raise UserError(f"{folder} already exists and is never overwritten; choose another --out")


def new_folder(out: str | os.PathLike[str] | None, name: str) -> Path:
    """`out` if it is new or empty; by default a fresh folder under `runs/`."""
    if out is not None:
        check_new(out)
        (folder := user_path(out)).mkdir(parents=True, exist_ok=True)
        return folder
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in itertools.count(1):
        folder = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder


def _is_work(path: Path) -> bool:
    """Rather than what a command leaves when it is killed before its first file is whole."""
    return not (path.name == LOCK_NAME or path.match(".*.partial"))
