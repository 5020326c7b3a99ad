"""Outside simulators behind the interface of a world."""

from importlib.util import find_spec
from typing import Literal, NamedTuple, cast, get_args

from pydantic import Field

from anylane.common.errors import NO_CARLA, UserError, how_to_install, match_name
from anylane.common.models import Model
from anylane.worlds import Family

Simulator = Literal["own", "official"]


class Server(Model):
    """CARLA's, for the town world with --on official."""

    host: str = "localhost"
    """Its name or address."""
    port: int = Field(2000, ge=1, le=59_535)
    """The traffic manager takes the one 6,000 above."""
    timeout: float = Field(120, gt=0, le=3600)
    """Seconds to wait for any answer, the loading of a town included."""


class Bridge(NamedTuple):
    module: str
    """Its `check_official` refuses ranges. By name, since it loads Numba, which --help must not wait for."""
    libraries: tuple[str, ...]
    needs: str

    @property
    def is_installed(self) -> bool:
        return all(map(find_spec, self.libraries))

    def require(self) -> None:
        if not self.is_installed:
            raise UserError(f"this {self.needs}")


BRIDGES: dict[Family, Bridge] = {
    "wheeled": Bridge(
        "anylane.bridges.duckietown",
        ("gym_duckietown",),
        f"needs the official simulator, which is not installed; {how_to_install('official')}",
    ),
    "racing": Bridge(
        "anylane.bridges.car_racing",
        ("Box2D", "pygame"),
        f"needs Gymnasium's CarRacing, which is not installed; {how_to_install('box2d')}",
    ),
    "town": Bridge(
        "anylane.bridges.carla.world",
        ("carla",),
        f"{NO_CARLA}, and then use the anylane of that environment, in .venv/carla/bin",
    ),
}


def match_simulator(name: object) -> Simulator:
    return cast(Simulator, match_name(name, get_args(Simulator), "simulator"))


def check_server(is_given: bool, family: Family, on: Simulator) -> None:
    if is_given and (family, on) != ("town", "official"):
        raise UserError("a server is CARLA's, for the town world with --on official")
