"""Calls functions in single-threaded child processes. Run as a module, this is the child."""

import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from anylane.common.errors import UserError, check_range
from anylane.common.processes import Child, ChildError

MAX_JOBS = 1024


class Worker:
    """One process. What it is sent and what it answers are pickled, between our own two processes only."""

    def __init__(self, name: str = "the worker", python: str = sys.executable) -> None:
        self._child, self._name = Child(__name__, python=python), name

    def send(self, function: Callable[..., Any], *arguments: Any) -> None:
        with suppress(BrokenPipeError):  # `receive` says why
            pickle.dump(pickle.dumps((function, arguments)), self._child.input)
            self._child.input.flush()

    def receive(self) -> Any:
        try:
            result, error = pickle.load(self._child.output)
        except (EOFError, pickle.UnpicklingError):
            raise self._child.failure(self._name) from None
        if error:
            raise error
        return result

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.send(function, *arguments)
        return self.receive()

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self._child.close()


def call_all(workers: Sequence[Worker], function: Callable[..., Any], arguments: Iterable[Iterable[Any]]) -> list[Any]:
    """They all work at once."""
    for worker, each in zip(workers, arguments, strict=True):
        worker.send(function, *each)
    return [worker.receive() for worker in workers]


class Workers:
    """Lends a process to each thread that calls, and keeps it for the next, since imports take seconds."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock, self._is_closed = threading.Lock(), False

    def call(self, function: Callable[..., Any], *arguments: Any, isolated: bool = False) -> Any:
        """An `isolated` call gets a new process that nothing uses afterwards."""
        with self._lock:
            if self._is_closed:
                raise ChildError("the workers were stopped")
            worker = self._idle.pop() if self._idle and not isolated else Worker()
            self._busy.add(worker)
        is_reusable = False
        try:
            result = worker.call(function, *arguments)
            is_reusable = not isolated
            return result
        finally:
            with self._lock:
                self._busy.remove(worker)
                if is_reusable and not self._is_closed:
                    self._idle.append(worker)
                else:
                    worker.close()

    def close(self) -> None:
        """Calls that are under way end with an error."""
        with self._lock:
            self._is_closed = True
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.pop().close()


def job_count(jobs: int | None) -> int:
    """By default, one for each core that this process may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    check_range("jobs", jobs, 1, MAX_JOBS)
    return jobs


def _serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # The called code may print and read.
    os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(os, "fork"):  # a copy of us that held this pipe open would hide our death
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, replies.fileno(), inheritable=False))
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:  # the parent is gone
            if hasattr(os, "killpg"):
                os.killpg(os.getpid(), signal.SIGKILL)  # the group that we lead
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        reply = _answer(waiting.get())
        sys.stdout.flush()
        replies.write(reply)
        replies.flush()


def _answer(request: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(request)
        return pickle.dumps((function(*arguments), None))
    except UserError as error:
        return pickle.dumps((None, UserError(str(error))))
    except Exception as error:
        plain = ChildError(f"{type(error).__name__}: {error}")  # the parent may not know the error's own class
        plain.add_note(traceback.format_exc())
        return pickle.dumps((None, plain))


if __name__ == "__main__":
    _serve()
