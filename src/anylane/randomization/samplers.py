"""The ways of drawing parameters, by name."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal, get_args

from anylane.common.errors import UserError, match_name
from anylane.randomization.settings import Randomization

if TYPE_CHECKING:
    from anylane.randomization.sampler import Sampler

SamplerName = Literal["uniform", "adr", "doraemon"]
TARGET_SUCCESS = 0.9
_ADAPTIVE = {"adr": "anylane.randomization.adr:Adr", "doraemon": "anylane.randomization.doraemon:Doraemon"}


def make_sampler(name: str, randomization: Randomization, num_envs: int, target: float = TARGET_SUCCESS) -> "Sampler":
    from anylane.randomization.sampler import Sampler  # loads Numba, which --help must not wait for

    name = match_name(name, get_args(SamplerName), "sampler")
    if not (isinstance(target, int | float) and 0 < target < 1):
        raise UserError(f"target_success must lie between 0 and 1, not {target!r}")
    if name == "uniform":
        return Sampler(randomization, num_envs)
    return resolve_name(_ADAPTIVE[name])(randomization, num_envs, target)
