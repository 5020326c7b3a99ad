"""A lab for domain randomization in self-driving. Importing it registers the Gymnasium environments."""

from importlib.metadata import version
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import gymnasium

from anylane.worlds import CARLA, WORLDS

__version__ = version("anylane")

# Loaded on first use, since most of them need torch or Numba
_PUBLIC = {
    "Dataset": "anylane.datasets.stored",
    "DriverFile": "anylane.driver.file",
    "Evaluation": "anylane.evaluation.protocol",
    "Run": "anylane.runs.folder",
    "Stress": "anylane.sweeps.result",
    "Study": "anylane.studies.report",
    "UserError": "anylane.common.errors",
    "catalogue": "anylane.listing",
    "collect": "anylane.datasets.collect",
    "combine": "anylane.runs.combine",
    "compare": "anylane.runs.compare",
    "drive": "anylane.robot.driving",
    "evaluate": "anylane.evaluation.protocol",
    "export": "anylane.robot.export",
    "identify": "anylane.robot.identify",
    "linearize": "anylane.runs.linearize",
    "make_sb3": "anylane.control.vec_env",
    "preview": "anylane.reports.preview",
    "relay": "anylane.robot.driving",
    "replay": "anylane.robot.replay",
    "stress": "anylane.runs.stress",
    "study": "anylane.studies.pipeline",
    "train": "anylane.runs.pipeline",
    "virtual_robot": "anylane.robot.virtual",
}

if TYPE_CHECKING:
    from anylane.common.errors import UserError as UserError
    from anylane.control.vec_env import make_sb3 as make_sb3
    from anylane.datasets.collect import collect as collect
    from anylane.datasets.stored import Dataset as Dataset
    from anylane.driver.file import DriverFile as DriverFile
    from anylane.evaluation.protocol import Evaluation as Evaluation
    from anylane.evaluation.protocol import evaluate as evaluate
    from anylane.listing import catalogue as catalogue
    from anylane.reports.preview import preview as preview
    from anylane.robot.driving import drive as drive
    from anylane.robot.driving import relay as relay
    from anylane.robot.export import export as export
    from anylane.robot.identify import identify as identify
    from anylane.robot.replay import replay as replay
    from anylane.robot.virtual import virtual_robot as virtual_robot
    from anylane.runs.combine import combine as combine
    from anylane.runs.compare import compare as compare
    from anylane.runs.folder import Run as Run
    from anylane.runs.linearize import linearize as linearize
    from anylane.runs.pipeline import train as train
    from anylane.runs.stress import stress as stress
    from anylane.studies.pipeline import study as study
    from anylane.studies.report import Study as Study
    from anylane.sweeps.result import Stress as Stress
else:
    __all__ = sorted(_PUBLIC)

    def __getattr__(name: str) -> Any:
        if name not in _PUBLIC:
            raise AttributeError(f"module 'anylane' has no attribute {name!r}")
        return resolve_name(f"{_PUBLIC[name]}:{name}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_PUBLIC})


for _entry in (*WORLDS.values(), CARLA):
    gymnasium.register(
        _entry.gym_id,
        entry_point="anylane.worlds.environments:WorldEnv",
        vector_entry_point="anylane.worlds.environments:WorldVectorEnv",
        max_episode_steps=_entry.episode_steps,
        kwargs={"world": _entry.name},
    )
