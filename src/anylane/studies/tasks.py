"""What the workers do. Each function fills the folder that it is given."""

import inspect
import json
import os
import random
import sys
import tempfile
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from anylane.common.errors import UserError
from anylane.common.files import write_atomically
from anylane.common.progress import progress_bars
from anylane.driver.file import DriverFile
from anylane.evaluation.policies import Driving
from anylane.evaluation.protocol import evaluate
from anylane.onboard.model import FILE_NAME
from anylane.runs.folder import Run
from anylane.runs.inputs import Inputs
from anylane.runs.recipes import Recipe
from anylane.studies.user_code import UserFunction
from anylane.worlds.town.roads.sources import load_town

EVALUATION_FILE = "evaluation.json"
POLICY_SCORES_FILE = "anylane-scores.json"
_LOG_FILE = "printed.txt"


def train_stage(
    folder: Path,
    stage: str,
    recipe: Mapping[str, Any],
    device: str,
    server: Mapping[str, Any],
    encoder: Path | None = None,
    town_file: Path | None = None,
    **inputs: Path | None,
) -> None:
    from anylane.runs.stage import train_alone

    (run := Run(folder)).write_recipe(_at_home({**recipe, "server": server}, town_file))
    if encoder:
        write_atomically(run.weights_file("perception"), encoder.read_bytes())
    if not run.weights_file(stage).exists():
        train_alone(run, stage, device, lambda _: None, Inputs(**inputs))


def assemble_run(folder: Path, recipe: Mapping[str, Any], files: list[Path], town_file: Path | None = None) -> None:
    """The same run that `anylane train` would write."""
    from anylane.runs.finish import assemble

    assemble(Run(folder), _at_home(recipe, town_file), files, progress_bars(False), threads=1)


def _at_home(recipe: Mapping[str, Any], town_file: Path | None) -> Recipe:
    """It finds a town that came from a file only on a machine that has read it."""
    if town_file:
        load_town(town_file)
    return Recipe.model_validate(recipe)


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
    os.chdir(folder)  # so that runs neither share what they write, nor read files that the study does not know of
    with tempfile.TemporaryDirectory() as modules, (folder / _LOG_FILE).open("wb") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        for name, source in function["sources"].items():
            Path(modules, name).parent.mkdir(parents=True, exist_ok=True)
            Path(modules, name).write_bytes(source)
        sys.path.insert(0, modules)
        _seed_libraries(seed)
        try:
            driver = _call(_load(function), {"out": folder, "preset": preset}, seed=seed, **options)
        except FileNotFoundError as error:
            raise UserError(f"{error}; a function gets only the files that its `options` name") from None
        if isinstance(driver, str | os.PathLike | DriverFile):
            kept = (driver if isinstance(driver, DriverFile) else DriverFile(driver)).path
            for file in (kept, *kept.parent.glob("*.jsonl")):
                write_atomically(folder / (FILE_NAME if file == kept else file.name), file.read_bytes())
        elif callable(driver):
            scores = {key: _score_policy(driver, test, seed) for key, test in tests.items()}
            write_atomically(folder / POLICY_SCORES_FILE, json.dumps(scores))
        else:
            raise UserError(f"{function['name']} returned {driver!r:.60}; return a policy, a run or a driver file")


def _load(function: UserFunction) -> Callable[..., Any]:
    """A study file alone must not reach any function of any library, with arguments of its choice."""
    found = resolve_name(function["name"])
    if not function["sources"] and "seed" not in inspect.signature(found).parameters:
        raise UserError(f"{function['name']} is no training function: it has no parameter named seed")
    return found


def _call(function: Callable[..., Any], offered: Mapping[str, Any], /, **arguments: Any) -> Any:
    taken = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in taken.values())
    return function(**{name: value for name, value in offered.items() if takes_any or name in taken}, **arguments)


def _seed_libraries(seed: int) -> None:
    import torch

    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    torch.manual_seed(seed)


def _score_policy(policy: Driving, test: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """One condition's error loses neither the training nor the other conditions."""
    _seed_libraries(seed)  # so that a policy which draws does not depend on the conditions before this one
    try:
        return _score(policy, test)
    except Exception as error:
        reason = f"{type(error).__name__}: {error} (its observation is “{test['observation']}”)"
        return {"error": reason, "details": traceback.format_exc()}


def _score(driver: Driving, test: Mapping[str, Any]) -> dict[str, Any]:
    # A batch in the official simulator would be several processes, and a job has one core.
    result = evaluate(driver, **test, batch=1 if test["on"] == "official" else 64)
    episodes = [episode | {"map": Path(episode["map"]).name} for episode in result.episodes]
    return {"summary": result.summary, "endings": result.endings, "episodes": episodes}
