"""What a recipe says about its controller."""

from typing import Literal

from pydantic import Field, PositiveFloat

from anylane.common.models import Model
from anylane.worlds.duckie.estimate import Labels


class ControlSettings(Model):
    """A small network that steers, trained with PPO."""

    sensor: Literal["simulated", "camera"] = "simulated"
    """It trains on true labels with simulated errors, without rendering, or through the frozen encoder."""
    history: Literal["filters", "stack", "encoders"] = "filters"
    """Besides the last observation it sees low-pass filters, two more observations, or the wheels' speeds."""
    actions: int = Field(8, ge=0, le=64)
    """Past steerings that it also sees, with stack or encoders."""
    labels: Labels | None = None
    """Which of a supervised encoder's labels it steers by. Without it, all."""
    temperature: float = Field(0, ge=0, le=10)
    """Latents are sampled in training, with this factor on their deviation."""
    style: Literal["tuned", "thesis"] = "tuned"
    """Tuned shows the critic the truth, steers up to 2, pays for survival and schedules the learning rate."""
    steps: int = Field(8_500_000, ge=1)
    """Environment steps, rounded up to whole rollouts."""
    envs: int = Field(512, ge=1, le=16384)
    """Environments stepped together."""
    rollout: int = Field(32, ge=2, le=2048)
    """Steps of each environment between updates."""
    batch: int = Field(1024, ge=2)
    """Samples for each gradient step."""
    epochs: int = Field(2, ge=1)
    """Passes over each rollout."""
    learning_rate: float = Field(3e-3, gt=0, le=1)
    """At the start."""
    discount: float = Field(0.96, gt=0, lt=1)
    """For each step."""
    gae_lambda: float = Field(0.9, ge=0, le=1)
    """How far advantages follow the rewards that came, rather than the critic."""
    width: int = Field(64, ge=1, le=1024)
    """Of the two hidden layers."""
    exploration: tuple[PositiveFloat, PositiveFloat] = (0.25, 0.06)
    """Deviation of the steering noise at the start and at the end."""
    centring: float = Field(1.9, ge=0)
    """Reward lost for each metre off the lane's centre, and more further out."""
    alignment: float = Field(0.42, ge=0)
    """Reward lost for each radian off the lane's direction."""
    smoothness: float = Field(0.6, ge=0)
    """Reward lost for each squared change of steering."""
    sensor_noise: float = Field(1.0, ge=0, le=10)
    """Factor on the simulated errors of perception."""

    @property
    def max_steering(self) -> float:
        """Past 1, equation 4.6 reverses the inner wheel. A robot that turns weakly needs that in tight curves."""
        return 2.0 if self.style == "tuned" else 1.0
