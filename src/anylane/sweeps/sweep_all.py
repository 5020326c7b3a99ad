"""Runs the searches of a stress test, on every core where the driver is a file."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path

from anylane.common.workers import Workers
from anylane.evaluation.policies import make_policy
from anylane.sweeps.ruler import Ruler
from anylane.sweeps.search import Rig, Search, Setup, Sweep

_rigs: list[Rig] = []  # a worker serves one stress test, and keeps its rig


def sweep_all(rig: Rig, rulers: Sequence[Ruler], unstressed: list[float], jobs: int) -> Iterator[Sweep]:
    """Yields them as they end."""
    if rig.file is None or jobs == 1:
        yield from (Search(rig, ruler, unstressed).run() for ruler in rulers)
        return
    with ThreadPoolExecutor(jobs) as threads, closing(Workers()) as workers:
        calls = [threads.submit(workers.call, _sweep, rig.file.path, rig.setup, ruler, unstressed) for ruler in rulers]
        yield from (call.result() for call in as_completed(calls))


def _sweep(file: Path, setup: Setup, ruler: Ruler, unstressed: list[float]) -> Sweep:
    if not _rigs:
        _rigs.append(Rig(make_policy(file), setup))
    return Search(_rigs[0], ruler, unstressed).run()
