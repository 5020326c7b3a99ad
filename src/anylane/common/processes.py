"""Child processes that run one of our modules.

`multiprocessing` would import the user's main script again in each, which breaks scripts without a main guard.
"""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    "LP_NUM_THREADS": "0",  # software OpenGL
    # Or glibc hands each batch's tensors back to the system, and faults them in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


class ChildError(RuntimeError):
    """A child process ended before its work was done."""


class ChildKilledError(ChildError):
    """It was ended from outside, as when memory runs out, so another try may succeed."""


class Child:
    """Its standard input stays open for as long as we live, so it can tell when to stop."""

    def __init__(self, module: str, *arguments: str, grace: float = 0, python: str = sys.executable) -> None:
        """`grace` is how many seconds it gets to stop by itself."""
        self._grace, self._log = grace, tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [python, "-P", "-m", module, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C reaches only us, and we end it
        )
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        self.input, self.output = self.process.stdin, self.process.stdout

    def failure(self, what: str) -> ChildError:
        """Describe its end, with the last thing that it said."""
        status = self.process.wait()
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip()
        reason = f"killed by signal {-status}" if status < 0 else said.rpartition("\n")[2]
        error = (ChildKilledError if status < 0 else ChildError)(f"{what} stopped: {reason or f'status {status}'}")
        error.add_note(said)
        return error

    def kill(self) -> None:
        """With any process that it began, which is in its group."""
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()

    def close(self) -> None:
        if self._grace:
            self.input.close()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(self._grace)
        self.kill()
        self.process.wait()
        for pipe in (self.input, self.output):
            with suppress(BrokenPipeError):
                pipe.close()
        self._log.close()
