"""What choosing a learner changes of a recipe's controller, whose settings are for its own learner."""

from typing import Any

from anylane.control.settings import ACTOR_CRITICS, FEWEST_FOR_SEARCH, SEARCHES, ControlSettings, LearnerName

_FROM_REPLAY = {"steps": 250_000, "envs": 32, "rollout": 128, "batch": 256, "epochs": 8, "learning_rate": 1e-3}
_SEARCH = {"steps": 6_000_000, "envs": 1024, "episode_steps": 400}
_SETTINGS: dict[LearnerName, dict[str, Any]] = {
    "ppo-recurrent": {"steps": 500_000, "envs": 128, "rollout": 32, "batch": 1024, "epochs": 4, "learning_rate": 2e-3},
    "a2c": {"batch": 512, "learning_rate": 1e-3},
    "sac": _FROM_REPLAY,
    "td3": _FROM_REPLAY,
    "dqn": _FROM_REPLAY | {"exploration": (1, 0.02)},
    "pid": _SEARCH | {"history": "terms"},
    "pursuit": _SEARCH | {"history": "terms"},
    "linear": _SEARCH,
}
_SIZES = ("steps", "envs", "rollout", "batch", "episode_steps")


def learner_settings(learner: LearnerName, before: ControlSettings, is_smoke: bool) -> dict[str, Any]:
    """Where every step is rendered, or in a smoke test, no size grows."""
    if learner == before.learner:
        return {}
    settings = {"learner": learner} | _SETTINGS.get(learner, {})
    if learner not in ACTOR_CRITICS:
        settings |= {"privileged": False, "optimizer": "usual"}
    if learner not in ("ppo", "a2c"):
        settings["mirrored"] = False
    if is_smoke or before.sensor == "camera":
        settings |= {name: min(settings[name], getattr(before, name)) for name in _SIZES if name in settings}
    return settings | ({"envs": max(settings["envs"], FEWEST_FOR_SEARCH)} if learner in SEARCHES else {})
