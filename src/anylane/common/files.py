"""Paths, and writing without ever leaving half a file."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from anylane.common.errors import UserError
from anylane.onboard.folders import LOCK_NAME, user_path

type NameOrPath = str | os.PathLike[str]


def looks_like_path(path: Path) -> bool:
    """Rather than like the name of something that is built in."""
    return bool(path.suffix) or len(path.parts) > 1


def beside(folder: Path, written: object) -> str | Path:
    """What a file in `folder` means by a value that is either a name or another file's path."""
    if isinstance(written, Path):
        return written
    path = user_path(str(written).strip())
    return folder / path if looks_like_path(path) else str(written)


def write_atomically(path: Path, content: str | bytes) -> None:
    """After a crash, `path` holds either its old content or the new."""
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """The same for content that is too large to copy: the file to write, which then becomes `path`."""
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)  # in a stranger's folder it may be a link to any file
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # as of a full disk
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        lock = FileLock(folder / LOCK_NAME, timeout=0).acquire()
    except Timeout:
        raise UserError(f"another process is working in {folder}") from None
    with lock:
        yield


def files_under(path: Path, name: str = "", above: tuple[Path, ...] = ()) -> Iterator[tuple[str, Path]]:
    """Each file that is not hidden, by its name relative to `path`; that is empty where `path` is the file.

    Links are followed, but not in circles.
    """
    if not path.is_dir():
        yield name, path
    elif (real := path.resolve()) not in above:
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from files_under(child, f"{name}/{child.name}".lstrip("/"), (*above, real))


def digest(files: Iterable[tuple[str, Path]]) -> str:
    """Of these names and the content of their files."""
    whole = hashlib.sha256()
    for name, file in files:
        with file.open("rb") as content:
            whole.update(json.dumps([name, hashlib.file_digest(content, "sha256").hexdigest()]).encode())
    return whole.hexdigest()
