"""The settings of the appendix of Bayram (2023) that are not randomized, under plainer names."""

from typing import Literal

from pydantic import Field, model_validator

from anylane.common.models import Model
from anylane.worlds.town.columns import LIMITS

VEHICLES, RESOLUTION, VIEW_RANGE, BEHIND = 100, 64, 32.0, 12.0


class TownSettings(Model):
    """They are described in docs/town.md."""

    vehicles: int = Field(VEHICLES, ge=0, le=5000)
    walkers: int = Field(0, ge=0, le=1000)
    task: Literal["random", "roundabout"] = "random"
    continuous: bool = True
    most_acceleration: float = Field(LIMITS[0], gt=0, le=8)
    most_steer: float = Field(LIMITS[1], gt=0, le=0.33)
    dt: float = Field(0.1, ge=0.02, le=0.2)
    desired_speed: float = Field(8, gt=0.5, le=30)
    waypoints: int = Field(12, ge=7, le=100)
    resolution: int = Field(RESOLUTION, ge=8, le=1024)
    view_range: float = Field(VIEW_RANGE, ge=4, le=400)
    behind: float = Field(BEHIND, ge=0)
    past_steps: int = Field(1, ge=1, le=50)
    show_route: bool = True
    lidar: bool = False

    @model_validator(mode="after")
    def _shows_the_car(self) -> "TownSettings":
        if self.behind > self.view_range:
            raise ValueError(f"behind is part of the view_range, so it can be {self.view_range:g} at most")
        return self
