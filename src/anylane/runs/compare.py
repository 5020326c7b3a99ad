"""`anylane.compare`: several drivers on one track, and how each answers what it sees."""

import os
from collections.abc import Sequence
from pathlib import Path

from anylane.common.documents import listed
from anylane.common.errors import UserError, check_seed
from anylane.common.files import NameOrPath, write_atomically
from anylane.driver.file import DriverFile
from anylane.evaluation.behaviour import study_behaviour
from anylane.evaluation.courses import make_course
from anylane.onboard.folders import new_folder
from anylane.onboard.model import FILE_NAME
from anylane.randomization.settings import Layers
from anylane.reports.behaviour import comparison_page
from anylane.worlds import find_world

_MOST_DRIVERS = 28  # as many as the plots have styles


def compare(
    drivers: Sequence[str | os.PathLike[str]],
    *,
    world: str | None = None,
    map: NameOrPath | None = None,
    randomization: Layers = "none",
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
) -> Path:
    """Write a page about runs or driver files, and return its path. They drive in their world, or else in Duckie."""
    check_seed(seed)
    files = list(dict.fromkeys(listed(drivers)))
    if not 1 <= len(files) <= _MOST_DRIVERS:
        raise UserError(f"give 1 to {_MOST_DRIVERS} runs or driver files, not {len(files)}")
    opened = [DriverFile(each) for each in files]
    if other := next((each for each in opened if find_world(each.world).family != "wheeled"), None):
        what = f"{other.path} is for the {other.world} world"
        raise UserError(f"{what}, and these plots are of lane following; use `anylane evaluate` or a study")
    world = world or ("duckie" if len({each.world for each in opened}) > 1 else None)
    courses = [make_course(each, world=world, map=map, randomization=randomization) for each in opened]
    behaviours = {
        name: study_behaviour(file, course, seed)
        for name, file, course in zip(_names(opened), opened, courses, strict=True)
    }
    place = f"on {Path(map).name}" if map else f"in the {courses[0].world} world"
    page = comparison_page(behaviours, f"The same episodes {place}. Randomization: {courses[0].ranges}.")
    write_atomically(report := new_folder(out, "compare") / "report.html", page)
    return report


def _names(files: Sequence[DriverFile]) -> list[str]:
    """Of their folders, and numbered where those are alike."""
    names = [each.path.absolute().parent.name if each.path.name == FILE_NAME else each.path.stem for each in files]
    return [f"{name} ({place + 1})" if names.count(name) > 1 else name for place, name in enumerate(names)]
