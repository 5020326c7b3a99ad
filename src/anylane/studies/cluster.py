"""The engine for an existing Ray cluster. Files travel through Ray's object store, so no disk need be shared."""

import importlib.util
import logging
import shutil
import socket
import tempfile
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from anylane.common.errors import UserError, how_to_install
from anylane.common.files import files_under, write_atomically
from anylane.common.processes import ChildError
from anylane.common.workers import MAX_JOBS, Workers, job_count
from anylane.studies.jobs import TRIES, Job, own_source, replace_paths, run_job

_CONNECT_SECONDS = 10


class RayEngine:
    def __init__(self, address: str, jobs: int | None) -> None:
        self.slots = MAX_JOBS if jobs is None else job_count(jobs)
        if importlib.util.find_spec("ray") is None:
            raise UserError(f"--ray needs Ray, in the cluster's version; {how_to_install('ray')}")
        address = _checked(address.strip())
        import ray

        self._has_joined = not (address == "auto" and ray.is_initialized())
        if self._has_joined:
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except Exception as error:  # its refusals share no narrower base
                raise UserError(f"cannot join the Ray cluster at {address}: {_last_line(error)}") from None
        self.has_gpu = "GPU" in ray.cluster_resources()
        self._task = ray.remote(num_cpus=1, max_retries=TRIES)(_run_on_node)
        self._source = own_source()
        self._uploads: dict[Path, dict[str, Any]] = {}
        self._lock, self._calls, self._is_closed = threading.Lock(), threading.Condition(), False
        self._running = 0

    def run(self, job: Job, folder: Path) -> None:
        with self._calls:
            self._running += 1
        try:
            files = self._run(job)
        finally:
            with self._calls:
                self._running -= 1
                self._calls.notify()
        shutil.rmtree(folder, ignore_errors=True)  # what a local try left
        folder.mkdir(parents=True)
        _write(folder, files)

    def close(self) -> None:
        import ray

        with self._calls:
            self._is_closed = True
            # Any call of Ray after its shutdown would start a cluster on this machine.
            self._calls.wait_for(lambda: not self._running)
        if self._has_joined:
            self._has_joined = False
            ray.shutdown()

    def _run(self, job: Job) -> dict[str, bytes]:
        import ray

        if self._is_closed:
            raise ChildError("the study was stopped")
        inputs: dict[Path, dict[str, Any]] = {}
        replace_paths([job.arguments, job.extras], lambda path: inputs.setdefault(path, self._upload(path)))
        answer = self._task.options(num_gpus=int(job.gpu), name=job.label).remote(job, inputs, self._source)
        try:
            while not ray.wait([answer], timeout=0.5)[0]:
                if self._is_closed:
                    ray.cancel(answer, force=True)
                    raise ChildError("the study was stopped")
            files, failure = ray.get(answer)
        except ray.exceptions.RayError as error:
            raise ChildError(f"Ray could not run it: {_last_line(error)}") from None
        if failure:
            raise failure
        return files

    def _upload(self, path: Path) -> dict[str, Any]:
        import ray

        with self._lock:
            if path not in self._uploads:
                self._uploads[path] = {name: ray.put(file.read_bytes()) for name, file in files_under(path)}
            return self._uploads[path]


def _checked(address: str) -> str:
    """Ray takes some words as an order to start a cluster, and waits for minutes on an address that is wrong."""
    if address == "auto":
        return address
    host = port = None
    with suppress(ValueError):
        parts = urlsplit(address if address.startswith("ray://") else f"//{address}")
        host, port = parts.hostname, parts.port
    if not host or not port:
        raise UserError(f"--ray takes HOST:PORT, ray://HOST:PORT or auto, not {address!r}; anylane starts no cluster")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise UserError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None
    return address


def _run_on_node(
    job: Job, inputs: Mapping[Path, Mapping[str, Any]], source: str
) -> tuple[dict[str, bytes], Exception | None]:
    import ray

    if source != own_source():
        return {}, UserError(f"{socket.gethostname()} has another version of anylane; install this one on every node")
    with tempfile.TemporaryDirectory() as scratch, closing(Workers()) as workers:
        copies = {path: Path(scratch, str(number), path.name) for number, path in enumerate(inputs)}
        for path, files in inputs.items():
            if not files:
                copies[path].mkdir(parents=True)
            for name, content in files.items():
                _write(copies[path], {name: ray.get(content)})
        arguments, extras = replace_paths([job.arguments, job.extras], copies.__getitem__)
        try:
            run_job(workers, replace(job, arguments=arguments, extras=extras), folder := Path(scratch, "out"))
        except (UserError, ChildError) as error:
            return {}, error
        return {name: file.read_bytes() for name, file in files_under(folder)}, None


def _write(root: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(root / name, content)


def _last_line(error: Exception) -> str:
    return str(error).strip().rpartition("\n")[2]
