"""`anylane.stress`: sweep every parameter, rank the failures, and write ranges that reach past the nearest."""

import json
import os
from collections.abc import Sequence
from typing import Any

from anylane.common.documents import listed
from anylane.common.errors import check_range, check_seed, match_name
from anylane.common.files import NameOrPath, write_atomically
from anylane.common.progress import progress_bars
from anylane.common.workers import job_count
from anylane.evaluation.courses import Course, make_course
from anylane.evaluation.policies import Driving, make_policy
from anylane.onboard.folders import new_folder
from anylane.randomization.settings import Layers, Randomization
from anylane.reports.stress_page import stress_page
from anylane.runs.folder import Run
from anylane.sweeps.result import Stress, nearest_first
from anylane.sweeps.ruler import DOWN, UP, Ruler
from anylane.sweeps.search import Rig, Setup
from anylane.sweeps.sweep_all import sweep_all
from anylane.sweeps.widen import widen


def stress(
    driver: Driving,
    *,
    parameters: str | Sequence[str] | None = None,
    randomization: Layers = "none",
    world: str | None = None,
    map: NameOrPath | Sequence[NameOrPath] | None = None,
    episodes: int = 12,
    seed: int = 0,
    observation: str = "randomized",
    size: tuple[int, int] | None = None,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> Stress:
    """Find where a run, a driver file or a function from an observation to an action fails.

    `parameters` names parameters or groups, by default all. Each is swept with the others under `randomization`.
    The rest is as for `evaluate`. `jobs` processes share the work on a driver file; a function runs in this one.
    """
    check_range("episodes", episodes, 1, 4096)
    check_seed(seed)
    policy, jobs = make_policy(driver, world), job_count(jobs)
    seen: dict[str, Any] = {"observation": observation, "size": size}
    course = make_course(policy.file, world=world, map=map, randomization=randomization, **seen)
    rulers, rig = _rulers(parameters, course), Rig(policy, Setup(course, episodes, seed))
    run = Run.find(driver)
    trained = run.recipe.ranges if run and run.recipe.world == course.world else None
    unstressed = [episode.completion for episode in rig.drive({})]

    folder, sweeps = new_folder(out, "stress"), []
    with progress_bars(progress) as bars:
        bar = bars.add_task("Sweeping", total=len(rulers))
        for sweep in sweep_all(rig, rulers, unstressed, jobs):
            sweeps.append(sweep)
            bars.advance(bar)
    sweeps.sort(key=nearest_first)
    wider = widen(sweeps, trained or Randomization(course.ranges.parameters))
    result = Stress(folder, rig.setup, trained, 100 * sum(unstressed) / episodes, sweeps, wider)
    write_atomically(folder / "stress.json", json.dumps(result.as_dict(), indent=1))
    write_atomically(result.randomization_file, wider.as_yaml())
    write_atomically(result.report_file, stress_page(result))
    return result


def _rulers(names: str | Sequence[str] | None, course: Course) -> list[Ruler]:
    """Unless they are named, looks are left out for a driver that gets the state."""
    declared = [
        each for each in course.ranges.parameters if names or each.group != "visual" or course.observation != "state"
    ]
    known = [*dict.fromkeys(parameter.group for parameter in declared), *(parameter.name for parameter in declared)]
    wanted = {match_name(name, known, "parameter") for name in listed(names) or known}
    chosen = (each for each in declared if wanted & {each.name, each.group})
    rulers = (Ruler(each, side, course.highest(each)) for each in chosen for side in (DOWN, UP))
    return [ruler for ruler in rulers if ruler.ladder()]
