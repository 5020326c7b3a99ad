"""The recipes of the Town world."""

from anylane.runs.built_in import racing
from anylane.runs.built_in.entry import BuiltIn, Changes
from anylane.worlds.town.parameters import THESIS

_ANY_ROUTE = {"random_forks": 1}  # gym-carla's routes soon settle into a few loops
_BUSY = {"traffic_density": [1, 2]}  # it is meetings that teach

_TOWN = BuiltIn(
    "Supervised route perception and a PPO controller, under physical randomization",
    world="town",
    settings={
        "randomization": ["dynamics", _ANY_ROUTE | {"steering_ratio": [0.9, 1.1], "start_offset": [-0.5, 0.5]}, _BUSY],
        "perception": {"method": "town", "frame_size": (64, 64), "channels": (16, 32, 64), "frames": 1_500_000},
        "control": {
            "history": "stack",
            "actions": 2,
            "repeat": 2,
            "stack": 2,
            "centring": 0.5,
            "caution": 4.0,
            "failure": 600,
            "steps": 4_200_000,
            "episode_steps": 1000,
            "staggered": True,
            "envs": 512,
            "rollout": 16,
            "batch": 2048,
            "width": 96,
            "optimizer": "soap",
            "learning_rate": 4e-3,
            "discount": 0.97,
            "exploration": (0.35, 0.08),
        },
    },
    presets={"quick": {}, "smoke": racing.RECIPES["racing"].presets["smoke"]},
    gpu_stages={},
)

# Bayram (2023) names only the half million steps.
_ATARI = {
    "perception": racing.ATARI["perception"] | {"method": "birdeye-grey"},
    "control": racing.ATARI["control"] | {"repeat": 4, "steps": 500_000, "replay": 500_000},
}
_QUICK = racing.QUICK_DQN | {"steps": 700_000, "replay": 250_000}


def _dqn(randomization: Changes | str, summary: str) -> BuiltIn:
    control = racing.FROM_FRAMES | {"repeat": 2, "episode_steps": 1000, "centring": 0}
    perception = racing.SMALL_READER | {"method": "birdeye", "frame_size": (32, 32)}
    return BuiltIn(
        f"DQN from bird's-eye frames, {summary}",
        world="town",
        settings={"randomization": randomization, "perception": perception, "control": control},
        presets={
            "quick": {"control": _QUICK},
            "thesis": _ATARI,
            "smoke": {"episodes": 2, "control": _QUICK | racing.SMOKE_DQN},
        },
        gpu_stages={"thesis": ("control",)},
        learner="dqn",
    )


RECIPES = {
    "town": _TOWN,
    "town-dqn": _dqn("none", "without randomization"),
    "town-dqn-dr": _dqn(THESIS, "under the thesis's three ranges"),
}
