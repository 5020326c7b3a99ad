"""The ways of training a controller, and the kind of controller that each gives."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from anylane.control import classical, controller
from anylane.control.settings import ControlSettings, LearnerName
from anylane.control.sight import Sight

if TYPE_CHECKING:
    from anylane.control.learners.base import Learner

# Learners go by `module:class`, since loading a driver should not load their libraries.
_LEARNERS: dict[LearnerName, tuple[str, type[controller.Controller]]] = {
    "ppo": ("on_policy:Ppo", controller.Network),
    "ppo-discrete": ("on_policy:Ppo", controller.ChoosingNetwork),
    "ppo-recurrent": ("recurrent:RecurrentPpo", controller.RecurrentNetwork),
    "a2c": ("on_policy:A2c", controller.Network),
    "sac": ("off_policy:Sac", controller.SquashedNetwork),
    "td3": ("off_policy:Td3", controller.SquashedNetwork),
    "dqn": ("q_learning:QLearning", controller.ChoosingNetwork),
    "pid": ("search:GainSearch", classical.Pid),
    "pursuit": ("search:GainSearch", classical.Pursuit),
    "linear": ("search:GainSearch", classical.Linear),
}


def make_controller(settings: ControlSettings, sight: Sight) -> controller.Controller:
    return _LEARNERS[settings.learner][1](settings, sight)


def learner_class(settings: ControlSettings) -> "type[Learner]":
    return resolve_name(f"{__name__}.{_LEARNERS[settings.learner][0]}")
