"""Routes of the Town world."""

from torch import Tensor

from anylane.common.compiled import Array
from anylane.control.sensors.base import Sensor
from anylane.control.settings import ControlSettings
from anylane.control.tasks.scored import ScoredTask
from anylane.worlds.town import episode
from anylane.worlds.town.car import pursuing_steer
from anylane.worlds.town.columns import LIMITS, OFFSET, PURSUED, SAFE_SPEED, SPEED
from anylane.worlds.town.estimate import MEANS, SCALES
from anylane.worlds.town.world import TownWorld

_TRUTH = slice(SPEED, PURSUED + 2)
_SPARE_SPEED, _LEEWAY = 0.8, 0.35  # m/s
_STEERING_LEEWAY = 0.1  # of full steering
_LEAST_PEDAL = -1.3  # past the limit, so that full braking is worth reaching


class TownTask(ScoredTask):
    world: TownWorld
    truth_size = _TRUTH.stop - _TRUTH.start

    def __init__(self, settings: ControlSettings, world: TownWorld, sensor: Sensor, seed: int) -> None:
        super().__init__(settings, world, sensor, seed)
        if settings.style == "tuned":
            self.reward_scale /= world.settings.desired_speed

    def imprudence(self, observations: Tensor, outputs: Tensor) -> Tensor:
        """Squared: the pedal above that of a driver who keeps the rules with a margin, and steering unlike its.

        The reward alone teaches to cut corners and to swerve from vehicles, which ends off the lane.
        """
        first, wanted = self.history.feature_size - _TRUTH.start, (SPEED, SAFE_SPEED, PURSUED, PURSUED + 1)
        speed, safe, forward, right = (observations[:, first + at] * SCALES[at] + MEANS[at] for at in wanted)
        spare = _SPARE_SPEED * (self.world.settings.desired_speed - safe).clamp(max=1)
        haste = outputs[:, 0] - (safe - spare - speed + _LEEWAY).clamp(min=_LEAST_PEDAL)
        stray = (outputs[:, 1] - (pursuing_steer(forward, right) / LIMITS[1]).clamp(-1, 1)).abs() - _STEERING_LEEWAY
        return haste.relu().square() + stray.relu().square()

    def _paid(self, earned: Array) -> Array:
        settings, offsets = self.settings, abs(self.world.labels[:, OFFSET])
        return earned - settings.failure * ~self.world.succeeded() - settings.centring * offsets

    def _failed(self, terminated: Array) -> Array:
        return ~self.world.succeeded()

    def _figures(self, failed: Array) -> dict[str, Array]:
        endings, per_thousand = self.world.cars["ending"], 1000 / self.settings.repeat
        return {
            "speed_m_s": self.world.labels[:, SPEED],
            "collisions_per_1000_steps": per_thousand * (endings == episode.COLLISION),
            "lane_exits_per_1000_steps": per_thousand * (endings == episode.OFF_LANE),
        }

    def _truth(self, rows: Array | slice) -> Array:
        return (self.world.labels[rows, _TRUTH] - MEANS[_TRUTH]) / SCALES[_TRUTH]
