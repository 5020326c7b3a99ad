"""Where a driver is tested: which world, on which maps, and what it is shown there."""

from collections.abc import Mapping, Sequence
from typing import Any

from anylane.bridges import Server, check_server, match_simulator
from anylane.common.documents import listed
from anylane.common.errors import UserError, within
from anylane.common.files import NameOrPath
from anylane.driver.file import DriverFile
from anylane.evaluation.courses.base import HELD_OUT_TOWNS, Course, held_out_keys
from anylane.evaluation.courses.racing import RaceCourse
from anylane.evaluation.courses.town import TownCourse
from anylane.evaluation.courses.wheeled import LaneCourse
from anylane.randomization.settings import Layers
from anylane.worlds import Family, find_world
from anylane.worlds.spaces import checked_size

__all__ = ["COURSES", "HELD_OUT_TOWNS", "Course", "held_out_keys", "make_course", "usual_world"]

COURSES: dict[Family, type[Course]] = {"wheeled": LaneCourse, "racing": RaceCourse, "town": TownCourse}


def make_course(
    file: DriverFile | None,
    *,
    world: str | None = None,
    on: str = "own",
    map: NameOrPath | Sequence[NameOrPath] | None = None,
    town_seed: int | None = None,
    randomization: Layers = "none",
    observation: str = "randomized",
    size: tuple[int, int] | None = None,
    server: Mapping[str, Any] | None = None,
) -> Course:
    """Refuses what could not be driven. By default a file drives in its own world, and a function in Duckie."""
    is_official = (simulator := match_simulator(on)) == "official"
    maps = tuple(dict.fromkeys(listed(map)))
    own = file.world if file else "duckie"
    entry = find_world(world or usual_world(own, simulator, maps, town_seed))
    if file and entry.family != find_world(own).family:
        raise UserError(f"{file.path} is a driver for the {own} world, and cannot drive in {entry.name}")
    check_server(bool(server), entry.family, simulator)
    with within("server"):
        address = Server.model_validate(dict(server or {}))
    size = size and checked_size(size)
    course = COURSES[entry.family](entry.name, is_official, maps, town_seed, None, observation, size, address)  # type: ignore[arg-type]
    return course.checked(file, randomization)


def usual_world(own: str, on: str, maps: Sequence[NameOrPath], town_seed: int | None) -> str:
    """For a driver of the world `own`. The Lane world has no towns, so its drivers find them in Duckie."""
    return "duckie" if own == "lane" and (on == "official" or maps or town_seed is not None) else own
