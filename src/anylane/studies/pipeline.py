"""`anylane.study`: plan, train and test what is not done yet, and report."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from anylane.common.errors import UserError, within
from anylane.common.files import locked, write_atomically
from anylane.common.progress import progress_bars
from anylane.common.workers import MAX_JOBS
from anylane.onboard.folders import new_folder, user_path
from anylane.runs.recipes import STAGES, Preset
from anylane.runs.room import check_room
from anylane.studies.cluster import RayEngine
from anylane.studies.jobs import Engine, Store
from anylane.studies.local import LocalEngine
from anylane.studies.plan import Plan, make_plan
from anylane.studies.report import FORMAT_VERSION, Study, write_results
from anylane.studies.trials import Runner, Trial

_MARK = ".study"  # holds the format version


def study(
    name_or_file: str | os.PathLike[str],
    *,
    preset: Preset | None = None,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    ray: str | None = None,
    data: Mapping[str, str | os.PathLike[str]] | None = None,
    progress: bool = False,
) -> Study:
    """Run a bundled study or a study file. Where `out` holds a study, only the work that it lacks is done.

    A run that fails does not stop the others; it is in the result's `failures`.
    """
    plan = make_plan(name_or_file, preset, data or {})
    if not plan.arms or not plan.conditions:
        skipped = plan.skipped_conditions if plan.arms else plan.skipped_arms
        raise UserError(f"nothing to run: {'; '.join(f'{name} {reason}' for name, reason in skipped.items())}")
    with closing(LocalEngine(jobs) if ray is None else RayEngine(ray, jobs)) as engine:
        if (wanting := [name for name, arm in plan.arms.items() if arm.device == "cuda"]) and not engine.has_gpu:
            raise UserError(f"the arm {wanting[0]!r} has `device: cuda`, and there is no GPU")
        folder = _open(out, plan, is_local=ray is None)
        with locked(folder):
            return write_results(folder, plan, _run_trials(plan, folder, engine, progress))


def _open(out: str | os.PathLike[str] | None, plan: Plan, is_local: bool) -> Path:
    if out is None or not (mark := user_path(out) / _MARK).is_file():
        for name, arm in plan.arms.items():
            if arm.recipe and is_local:
                with within(name):
                    check_room(arm.recipe, out, len(plan.arms) * len(plan.seeds))
        mark = new_folder(out, f"study-{plan.name}") / _MARK
        with locked(mark.parent):
            write_atomically(mark, str(FORMAT_VERSION))
    if mark.read_bytes() != str(FORMAT_VERSION).encode():
        raise UserError(f"{mark.parent} holds a study of a newer format; upgrade anylane")
    return mark.parent


def _run_trials(plan: Plan, folder: Path, engine: Engine, progress: bool) -> list[Trial]:
    count = len(plan.arms) * len(plan.seeds)
    # The store closes first, which ends the jobs that the threads wait for.
    with (
        progress_bars(progress) as bars,
        ThreadPoolExecutor(MAX_JOBS) as threads,
        closing(Store(folder, engine)) as store,
    ):
        if progress:
            bars.console.out(f"{count} runs; if stopped, run this again with --out {folder}", highlight=False)
        bar = {
            "stage": bars.add_task("Training", total=count * len(STAGES)),
            "test": bars.add_task("Testing", total=count * len(plan.conditions)),
        }
        runner = Runner(store, engine, plan.conditions, lambda kind: bars.advance(bar[kind]))
        trials = [threads.submit(runner.run, name, arm, seed) for name, arm in plan.arms.items() for seed in plan.seeds]
        return [trial.result() for trial in trials]
