"""What a named recipe consists of."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from anylane.control.settings import LearnerName

Changes = Mapping[str, Any]


@dataclass(frozen=True)
class BuiltIn:
    summary: str
    world: str
    settings: Changes
    """What it changes of the settings' defaults."""
    presets: Mapping[str, Changes]
    """Further changes."""
    gpu_stages: Mapping[str, tuple[str, ...]]
    """By preset, the stages that are large enough for a study to wait for a GPU."""
    learner: LearnerName = "ppo"
