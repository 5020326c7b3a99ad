"""What a recipe says about its controller."""

from pydantic import Field, PositiveFloat

from anylane.common.models import Model


class ControlSettings(Model):
    """PPO on simulated estimates of the lane, without rendering."""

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
    """At the start; it falls to zero."""
    discount: float = Field(0.96, gt=0, lt=1)
    """For each step."""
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
