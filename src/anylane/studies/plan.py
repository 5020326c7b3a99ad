"""A study with every name resolved and every setting checked, before any work begins."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anylane.bridges import BRIDGES
from anylane.common.errors import UserError, match_name, within
from anylane.common.files import beside
from anylane.evaluation.courses import COURSES, make_course, usual_world
from anylane.runs.recipes import PRESETS
from anylane.runs.resolve import layers_beside
from anylane.studies.arms import Arm, combined_arm, expand, make_arm, parts_of
from anylane.studies.data import Data, names_in
from anylane.studies.file import Condition, Published, StudyFile, find_study, read_study
from anylane.worlds import Family, find_world

_SMOKE_RUNS = 8  # a smoke test has two seeds, and so intervals, where that makes no more runs than this

Test = dict[str, Any]
"""The arguments of `anylane.evaluate`, as plain data."""


@dataclass(frozen=True)
class Plan:
    name: str
    file: StudyFile
    preset: str | None
    seeds: list[int]
    arms: dict[str, Arm]
    conditions: dict[str, Test]
    family: Family
    baseline: str
    published: list[Published]
    skipped_arms: dict[str, str]
    """With the reason."""
    skipped_conditions: dict[str, str]

    def is_tested(self, arm: str, condition: str) -> bool:
        return self.arms[arm].can_drive_in(self.conditions[condition]["world"])


def make_plan(
    name_or_file: str | os.PathLike[str], preset: str | None, given_data: Mapping[str, str | os.PathLike[str]]
) -> Plan:
    preset = preset and match_name(preset, PRESETS, "preset")
    path = find_study(name_or_file)
    file, folder = read_study(path), path.parent.absolute()
    with within(path):
        layers = expand(file)
    data = Data(given_data, names_in([layers, file.conditions]))

    skipped_arms, skipped_conditions = {}, {}
    arms: dict[str, Arm] = {}
    written_arms: dict[str, Arm] = {}
    conditions: dict[str, Test] = {}
    with within(path):
        for name, each in layers.items():
            with within(f"arms: {name}"):
                parts = parts_of(each, layers)
                if reason := data.why_missing([each, *(layers[part] for part in parts.values())]):
                    skipped_arms[name] = reason
                elif parts:
                    if later := [part for part in parts.values() if part not in arms]:
                        raise UserError(f"{later[0]!r} must be listed before the arm that combines it")
                    arms[name] = combined_arm({stage: arms[part] for stage, part in parts.items()})
                else:
                    _add_distinct(written_arms, name, make_arm(each, data, folder, None))
                    arms[name] = make_arm(each, data, folder, preset) if preset else written_arms[name]
        trained = {arm.recipe.world for arm in arms.values() if arm.recipe}
        is_all_lane = trained == {"lane"} and all(arm.recipe for arm in arms.values())
        own_world = min(trained - {"duckie", "lane"}, default="lane" if is_all_lane else "duckie")
        for name, written in file.conditions.items():
            with within(f"conditions: {name}"):
                if reason := data.why_missing(written):
                    skipped_conditions[name] = reason
                    continue
                filled = data.fill_in(written if isinstance(written, dict) else {"randomization": written})
                condition = Condition.model_validate(filled)
                usual = usual_world(own_world, condition.on, condition.map, condition.town_seed)
                world = find_world(condition.world or usual).name
                bridge = BRIDGES[find_world(world).family]
                if condition.on == "official" and not bridge.is_installed:
                    skipped_conditions[name] = bridge.needs
                else:
                    _add_distinct(conditions, name, _test(condition, file.episodes, folder, world))
        worlds = {*trained, *(test["world"] for test in conditions.values())} or {own_world}
        file, family = _with_metrics(file, worlds), find_world(min(worlds)).family
        for name, arm in arms.items():
            if not (skipped_conditions or any(arm.can_drive_in(test["world"]) for test in conditions.values())):
                raise UserError(f"arms: {name} needs frames, and no condition's world draws any")
        with within("baseline"):
            baseline = match_name(file.baseline or next(iter(arms or layers)), layers, "arm")
        with within("published"):
            published = [
                each.model_copy(
                    update={
                        "arm": match_name(each.arm, layers, "arm"),
                        "condition": match_name(each.condition, file.conditions, "condition"),
                    }
                )
                for each in file.published
            ]
    seeds = file.seeds
    if preset == "smoke":
        seeds = seeds[: 2 if 2 * len(arms) <= _SMOKE_RUNS else 1]
        for test in conditions.values():
            test |= {"map": test["map"][:1], "episodes": 1 if test["on"] == "official" else 2}
    return Plan(
        path.stem, file, preset, seeds, arms, conditions, family, baseline, published, skipped_arms, skipped_conditions
    )


def _add_distinct(named: dict[str, Any], name: str, value: object) -> None:
    """Two equal ones are a slip, which would otherwise be reported as a finding."""
    if twins := [other for other, each in named.items() if each == value]:
        raise UserError(f"is the same as {twins[0]!r}; give it the settings that set it apart")
    named[name] = value


def _with_metrics(file: StudyFile, worlds: set[str]) -> StudyFile:
    """Each family of worlds has its own."""
    if len(families := {find_world(world).family for world in worlds}) > 1:
        raise UserError(f"the worlds {' and '.join(sorted(worlds))} share no metric; make two studies of it")
    course = COURSES[families.pop()]
    if not file.metrics:
        file = file.model_copy(update={"metrics": list(course.chief_metrics)})
    for name in [*file.metrics, *(name for each in file.published for name in each.figures)]:
        if name not in course.metrics:
            raise UserError(f"{name} is not measured in the {min(worlds)} world")
    return file


def _test(condition: Condition, episodes: int, folder: Path, world: str) -> Test:
    test: Test = condition.model_dump() | {
        "world": world,
        "map": [beside(folder, each) for each in condition.map],
        "randomization": layers_beside(folder, condition.randomization),
    }
    course = make_course(None, **{name: value for name, value in test.items() if name not in ("episodes", "seed")})
    course.check_episodes(episodes := condition.episodes or episodes)
    resolved = {"world": course.world, "map": list(course.maps), "randomization": course.ranges.written()}
    return test | resolved | {"episodes": episodes}
