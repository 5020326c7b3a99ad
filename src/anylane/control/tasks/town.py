"""Routes of the Town world."""

import numpy as np

from anylane.common.compiled import Array
from anylane.control.sensor import Sensor
from anylane.control.settings import ControlSettings
from anylane.control.tasks.scored import ScoredTask
from anylane.worlds.town import columns, episode
from anylane.worlds.town.danger import danger_batch
from anylane.worlds.town.estimate import MEANS, SCALES
from anylane.worlds.town.world import TownWorld

_TRUTH = slice(columns.STATE, columns.FIRST_POINT)


class TownTask(ScoredTask):
    world: TownWorld
    truth_size = columns.FIRST_POINT - columns.STATE

    def __init__(self, settings: ControlSettings, world: TownWorld, sensor: Sensor, seed: int) -> None:
        super().__init__(settings, world, sensor, seed)
        if settings.style == "tuned":
            self.reward_scale /= world.settings.desired_speed

    def _paid(self, earned: Array) -> Array:
        world, settings, danger = self.world, self.settings, np.zeros(self.num_envs)
        if settings.caution:
            danger_batch(world.town.network, world.cars, world.vehicles, world.boxes[:, 0], world.labels, danger)
        prices = settings.failure * ~world.succeeded() + settings.caution * danger * world.labels[:, columns.SPEED]
        return earned - prices - settings.centring * abs(world.labels[:, columns.OFFSET])

    def _failed(self, terminated: Array) -> Array:
        return ~self.world.succeeded()

    def _figures(self, failed: Array) -> dict[str, Array]:
        endings, per_thousand = self.world.cars["ending"], 1000 / self.settings.repeat
        return {
            "speed_m_s": self.world.labels[:, columns.SPEED],
            "collisions_per_1000_steps": per_thousand * (endings == episode.COLLISION),
            "lane_exits_per_1000_steps": per_thousand * (endings == episode.OFF_LANE),
        }

    def _truth(self, rows: Array | slice) -> Array:
        return (self.world.labels[rows, _TRUTH] - MEANS[_TRUTH]) / SCALES[_TRUTH]
