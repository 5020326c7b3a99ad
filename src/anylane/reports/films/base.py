"""What every family's film is made from."""

from typing import NamedTuple

from anylane.driver.file import DriverFile
from anylane.evaluation.courses import held_out_keys
from anylane.evaluation.policies import FilePolicy
from anylane.evaluation.rollout import Watcher, drive
from anylane.perception.encoders import Encoder
from anylane.randomization.settings import Randomization
from anylane.worlds.base import World

SAMPLES = 12


class Subject(NamedTuple):
    file: DriverFile
    encoder: Encoder
    ranges: Randomization
    """That it trained under."""
    town: str | None
    most_episodes: int

    def drive(self, world: World, number: int, watch: Watcher) -> None:
        """That held-out episode."""
        list(drive(world, FilePolicy(self.file), held_out_keys(0, number + 1)[number:], watch))
