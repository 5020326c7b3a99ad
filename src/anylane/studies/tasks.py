"""What the workers do. Each function fills the folder that it is given."""

import inspect
import json
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from anylane.common.errors import UserError
from anylane.common.files import write_atomically
from anylane.common.progress import progress_bars
from anylane.driver.file import FILE_NAME, DriverFile
from anylane.evaluation.policies import Driving
from anylane.evaluation.protocol import evaluate
from anylane.runs.folder import Run
from anylane.runs.recipes import Recipe
from anylane.studies.user_code import UserFunction

EVALUATION_FILE = "evaluation.json"
POLICY_SCORES_FILE = "anylane-scores.json"


def train_stage(folder: Path, stage: str, recipe: Mapping[str, Any], device: str) -> None:
    from anylane.runs.stage import train_alone

    (run := Run(folder)).write_recipe(Recipe.model_validate(recipe))
    if not run.weights_file(stage).exists():
        train_alone(run, stage, device, lambda _: None)


def assemble_run(folder: Path, recipe: Mapping[str, Any], files: list[Path]) -> None:
    """The same run that `anylane train` would write."""
    from anylane.runs.finish import finish

    (run := Run(folder)).write_recipe(Recipe.model_validate(recipe))
    for file in files:
        write_atomically(folder / file.name, file.read_bytes())
    finish(run, progress_bars(False), threads=1)


def score_file(folder: Path, driver: Path, test: Mapping[str, Any]) -> None:
    write_atomically(folder / EVALUATION_FILE, json.dumps(_score(driver, test)))


def train_function(
    folder: Path,
    function: UserFunction,
    seed: int,
    preset: str,
    options: Mapping[str, Any],
    tests: Mapping[str, Mapping[str, Any]],
) -> None:
    """Keeps a driver file that the function returns. A policy cannot be stored without pickle, so is scored here."""
    with tempfile.TemporaryDirectory() as modules:
        for name, source in function["sources"].items():
            Path(modules, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, Path(modules, name))
        sys.path.insert(0, modules)
        train = resolve_name(function["name"])
        taken = inspect.signature(train).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in taken.values())
        offered = {
            name: value for name, value in {"out": folder, "preset": preset}.items() if takes_any or name in taken
        }
        _seed_libraries(seed)
        driver = train(seed=seed, **offered, **options)
        if isinstance(driver, str | os.PathLike | DriverFile):
            kept = (driver if isinstance(driver, DriverFile) else DriverFile(driver)).path
            for file in (kept, *kept.parent.glob("*.jsonl")):
                write_atomically(folder / (FILE_NAME if file == kept else file.name), file.read_bytes())
            return
        if not callable(driver):
            raise UserError(f"{function['name']} returned {driver!r:.60}; return a policy, a run or a driver file")
        scores = {}
        for key, test in tests.items():
            _seed_libraries(seed)  # so that a policy which draws does not depend on the conditions before this one
            scores[key] = _score(driver, test)
        write_atomically(folder / POLICY_SCORES_FILE, json.dumps(scores))


def _seed_libraries(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _score(driver: Driving, test: Mapping[str, Any]) -> dict[str, Any]:
    # A batch in the official simulator would be several processes, and a job has one core.
    result = evaluate(driver, **test, batch=1 if test["on"] == "official" else 16)
    episodes = [episode | {"map": Path(episode["map"]).name} for episode in result.episodes]
    return {"summary": result.summary, "endings": result.endings, "episodes": episodes}
