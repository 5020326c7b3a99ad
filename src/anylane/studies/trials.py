"""A trial is one arm at one seed: the jobs that train it and score it, and what came of them."""

import itertools
import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from anylane.common.errors import UserError
from anylane.common.processes import ChildError
from anylane.onboard.model import FILE_NAME
from anylane.runs.built_in import RECIPES
from anylane.runs.folder import Run
from anylane.runs.recipes import STAGES
from anylane.studies import tasks
from anylane.studies.arms import Arm
from anylane.studies.curves import Curve, read_curves
from anylane.studies.jobs import Engine, Job, Store
from anylane.studies.plan import Test
from anylane.worlds.town.roads.files import cached_file


@dataclass(frozen=True)
class Failure:
    arm: str
    seed: int
    condition: str | None
    """None where it was the training that failed."""
    reason: str
    details: str

    def __str__(self) -> str:
        where = "in training" if self.condition is None else f"in the condition “{self.condition}”"
        return f"“{self.arm}”, seed {self.seed}, failed {where}: {self.reason}"


@dataclass
class Trial:
    arm: str
    seed: int
    folder: Path | None = None
    curves: dict[str, Curve] = field(default_factory=dict)
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By condition: `summary`, `endings` and `episodes`."""
    failures: list[Failure] = field(default_factory=list)
    validation: dict[str, float] = field(default_factory=dict)
    """Its encoder's figures."""

    @contextmanager
    def noting_failure(self, condition: str | None) -> Iterator[None]:
        try:
            yield
        except (UserError, ChildError) as error:
            details = "\n".join(getattr(error, "__notes__", ()))
            self.failures.append(Failure(self.arm, self.seed, condition, str(error), details))


class Runner:
    """Each trial waits in a thread of its own, and the store decides what actually runs."""

    def __init__(self, store: Store, engine: Engine, tests: Mapping[str, Test], advance: Callable[[str], None]) -> None:
        """`advance` is told of each `stage` of a training and each `test` that ends, well or badly."""
        self._store, self._engine, self._tests, self._advance = store, engine, tests, advance

    def run(self, name: str, arm: Arm, seed: int) -> Trial:
        trial, label = Trial(name, seed), f"{name} seed{seed}"
        with trial.noting_failure(None):
            folder = (
                self._train_recipe(arm, seed, label) if arm.recipe else self._train_function(arm, seed, label, trial)
            )
            trial.folder, trial.curves = folder, read_curves(folder)
            trial.validation = Run(folder).validation.get("figures", {}) if arm.recipe else {}
        if trial.failures or trial.scores:
            for _ in self._tests:
                self._advance("test")
            return trial
        seen = {} if arm.recipe else {"observation": arm.observation}
        scoring = {
            condition: self._store.request(
                _job("scores", f"{label} {condition}", tasks.score_file, driver=folder / FILE_NAME, test=test | seen)
            )
            for condition, test in self._tests_of(arm).items()
        }
        for _ in self._tests.keys() - scoring.keys():
            self._advance("test")
        for condition, scored in scoring.items():
            with trial.noting_failure(condition):
                trial.scores[condition] = json.loads((scored.result() / tasks.EVALUATION_FILE).read_bytes())
            self._advance("test")
        return trial

    def _tests_of(self, arm: Arm) -> dict[str, Test]:
        return {condition: test for condition, test in self._tests.items() if arm.can_drive_in(test["world"])}

    def _train_recipe(self, arm: Arm, seed: int, label: str) -> Path:
        assert arm.recipe
        sources = {stage: arm.parts.get(stage, arm) for stage in arm.recipe.stages}
        training = {stage: self._request_stage(source, stage, seed) for stage, source in sources.items()}
        for stage in STAGES:
            training.get(stage, training["control"]).add_done_callback(lambda _: self._advance("stage"))
        files = [file for stage, trained in training.items() for file in Run(trained.result()).stage_files(stage)]
        seeded = [each.recipe.changed({"seed": seed}) for each in (arm, *arm.parts.values()) if each.recipe]
        whole = seeded[0].changed({"combined": [each.title for each in seeded[1:]] or None}).model_dump(mode="json")
        return self._store.request(
            _job("runs", label, tasks.assemble_run, recipe=whole, files=files, **_town_of(arm))
        ).result()

    def _request_stage(self, arm: Arm, stage: str, seed: int) -> Future[Path]:
        """Waits for the encoder, where a controller trains through it."""
        assert arm.recipe
        recipe, given = arm.recipe.changed({"seed": seed}), arm.inputs._asdict() if stage == "perception" else {}
        if stage == "control" and recipe.is_sequential:
            given = {"encoder": Run(self._request_stage(arm, "perception", seed).result()).weights_file("perception")}
        is_wanted = stage in RECIPES[recipe.recipe].gpu_stages.get(recipe.preset, ())
        gpu = arm.device == "cuda" or (arm.device == "auto" and is_wanted and self._engine.has_gpu)
        part = recipe.for_stage(stage).model_dump(mode="json")
        job = _job(
            "stages", f"{stage} seed{seed}", tasks.train_stage, stage=stage, recipe=part, **given, **_town_of(arm)
        )
        where = {"device": "cuda" if gpu else "cpu", "server": recipe.server.model_dump()}
        return self._store.request(replace(job, extras=where, gpu=gpu))

    def _train_function(self, arm: Arm, seed: int, label: str, trial: Trial) -> Path:
        # A policy expects the observations that it trained on, whatever size the condition gives to driver files.
        seen = {"observation": arm.observation, "size": arm.size}
        keys = {condition: self._store.key(test | seen) for condition, test in self._tests_of(arm).items()}
        tests = {"tests": {key: self._tests[condition] | seen for condition, key in keys.items()}}
        given = {"function": arm.function, "seed": seed, "preset": arm.preset, "options": arm.options}
        job = replace(_job("runs", label, tasks.train_function, **given), gpu=arm.device == "cuda", is_users=True)
        try:
            folder = self._first_that_covers(replace(job, extras=tests), set(keys.values()))
        finally:
            for _ in STAGES:
                self._advance("stage")
        if (scores := _policy_scores(folder)) is not None:
            for condition, key in keys.items():
                if "error" in (score := scores[key]):
                    trial.failures.append(Failure(trial.arm, seed, condition, score["error"], score["details"]))
                else:
                    trial.scores[condition] = score
        return folder

    def _first_that_covers(self, job: Job, tests: set[str]) -> Path:
        """A policy is gone after its tests, so one that lacks a score is trained again."""
        for attempt in itertools.count():
            numbered = replace(job, attempt=attempt)
            folder = self._store.request(numbered).result()
            scores, is_old = _policy_scores(folder), self._store.was_done(numbered)
            if scores is None or tests <= {key for key, score in scores.items() if not (is_old and "error" in score)}:
                break
        return folder


def _job(shelf: Any, label: str, task: Callable[..., None], **arguments: Any) -> Job:
    return Job(shelf, label, task, arguments)


def _town_of(arm: Arm) -> dict[str, Path]:
    """As a path, so that it travels to other machines."""
    return {"town_file": file} if arm.recipe and (file := cached_file(arm.recipe.town)) else {}


def _policy_scores(folder: Path) -> dict[str, Any] | None:
    file = folder / tasks.POLICY_SCORES_FILE
    return json.loads(file.read_bytes()) if file.exists() else None
