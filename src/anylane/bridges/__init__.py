"""Outside simulators behind the interface of a world."""

from typing import Literal, cast, get_args

from pydantic import Field

from anylane.common.errors import match_name
from anylane.common.models import Model

Simulator = Literal["own", "official"]


class Server(Model):
    """CARLA's, for the town world with --on official."""

    host: str = "localhost"
    """Its name or address."""
    port: int = Field(2000, ge=1, le=59_535)
    """The traffic manager takes the one 6,000 above."""
    timeout: float = Field(120, gt=0, le=3600)
    """Seconds to wait for any answer, the loading of a town included."""


def match_simulator(name: object) -> Simulator:
    return cast(Simulator, match_name(name, get_args(Simulator), "simulator"))
