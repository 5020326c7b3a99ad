"""Outside simulators behind the interface of a world."""

from typing import Literal, cast, get_args

from anylane.common.errors import match_name

Simulator = Literal["own", "official"]


def match_simulator(name: object) -> Simulator:
    return cast(Simulator, match_name(name, get_args(Simulator), "simulator"))
