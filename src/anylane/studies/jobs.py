"""A job is a function that fills a folder. Its name comes from what goes in, so no work is ever done twice."""

import hashlib
import json
import re
import shutil
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, Protocol

from anylane.common.errors import UserError
from anylane.common.files import digest, files_under
from anylane.common.processes import ChildKilledError
from anylane.common.workers import Workers

TRIES = 3  # for a job whose process is killed; one that raises an error is not tried again
_KEY_LENGTH = 16


@dataclass(frozen=True)
class Job:
    shelf: Literal["stages", "runs", "scores"]
    label: str
    """For people who look into the folder."""
    function: Callable[..., None]
    """It takes the folder to fill, and then the arguments and extras by name."""
    arguments: Mapping[str, Any]
    """Plain data that decides the result. A `Path` in it stands for the content of that file or folder."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """The same, for what a finished job need not be redone for."""
    gpu: bool = False
    is_users: bool = False
    """Such code gets a process of its own, and an empty folder on each try."""
    attempt: int = 0
    """Tells a job from an equal one that was kept."""


class Engine(Protocol):
    slots: int

    @property
    def has_gpu(self) -> bool: ...

    def run(self, job: Job, folder: Path) -> None:
        """Blocks until `folder` is filled. A job's failure is a `UserError` or a `ChildError`."""

    def close(self) -> None:
        """Also ends the calls of `run` that are under way."""


def run_job(workers: Workers, job: Job, folder: Path) -> None:
    """What every engine does in the end, so that they all give the same results."""
    for tries_left in reversed(range(TRIES)):
        if job.is_users and folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            workers.call(partial(job.function, folder, **job.arguments, **job.extras), isolated=job.is_users or job.gpu)
        except ChildKilledError:
            if not tries_left:
                raise
        else:
            return


class Store:
    """Hands out the folder of each job: one that is already there, or one that the engine fills once."""

    def __init__(self, root: Path, engine: Engine) -> None:
        self._root, self._engine, self._source = root.resolve(), engine, own_source()
        self._threads, self._lock = ThreadPoolExecutor(engine.slots), threading.Lock()
        self._digests: dict[Path, str] = {}
        self._stamps: dict[Path, object] = {}
        self._folders: dict[str, Future[Path]] = {}
        self._kept = {path.name[-_KEY_LENGTH:]: path for path in self._root.glob("*/[!.]*") if path.is_dir()}

    def key(self, data: Any) -> str:
        with self._lock:
            described = [self._source, replace_paths(data, self._digest)]
        return hashlib.sha256(json.dumps(described, sort_keys=True, default=bytes.hex).encode()).hexdigest()[
            :_KEY_LENGTH
        ]

    def was_done(self, job: Job) -> bool:
        """By an earlier call of the study."""
        return self._key_of(job) in self._kept

    def request(self, job: Job) -> Future[Path]:
        key = self._key_of(job)
        with self._lock:
            if key not in self._folders:
                self._folders[key] = self._threads.submit(self._fill, job, key)
            return self._folders[key]

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._engine.close()
        self._threads.shutdown()

    def _key_of(self, job: Job) -> str:
        return self.key([job.function.__name__, job.arguments, job.attempt])

    def _fill(self, job: Job, key: str) -> Path:
        if key in self._kept:
            return self._kept[key]
        unfinished = self._root / job.shelf / f".{key}.partial"
        if unfinished.resolve() != unfinished:
            raise UserError(f"{unfinished} leads through a link, and a study writes only in its own folder")
        self._check_inputs(job, unfinished)
        try:
            self._engine.run(job, unfinished)
        finally:
            self._check_inputs(job, unfinished)
        label = re.sub(r"[^a-z0-9]+", "-", job.label.lower())[-60:].strip("-")
        return unfinished.rename(unfinished.with_name(f"{label}-{key}"))

    def _check_inputs(self, job: Job, unfinished: Path) -> None:
        """Work on an input that has changed must not be kept under the name of what it was."""

        def check(path: Path) -> None:
            if _stamp(path) != self._stamps[path]:
                shutil.rmtree(unfinished, ignore_errors=True)
                raise UserError(f"its input {path} changed while the study ran")

        replace_paths([job.arguments, job.extras], check)

    def _digest(self, path: Path) -> str:
        if path not in self._digests:
            self._stamps[path] = _stamp(path)
            self._digests[path] = digest(files_under(path))
        return self._digests[path]


def own_source() -> str:
    """A digest of anylane's code. Its version number would miss what changes between releases."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256("".join(path.read_text(encoding="utf-8") for path in sources).encode()).hexdigest()


def _stamp(path: Path) -> object:
    return [(name, file.stat().st_mtime_ns, file.stat().st_size) for name, file in files_under(path) if file.exists()]


def replace_paths(data: Any, replacement: Callable[[Path], Any]) -> Any:
    if isinstance(data, Mapping):
        return {name: replace_paths(value, replacement) for name, value in data.items()}
    if isinstance(data, list | tuple):
        return [replace_paths(value, replacement) for value in data]
    return replacement(data) if isinstance(data, Path) else data
