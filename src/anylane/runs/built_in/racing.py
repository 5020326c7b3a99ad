"""The recipes of the Racing world."""

from typing import Any

from anylane.runs.built_in.entry import BuiltIn

_RACING = BuiltIn(
    "Supervised track perception and a PPO controller, under all randomization",
    world="racing",
    settings={
        "randomization": "all",
        "perception": {"method": "racing", "frame_size": (48, 48), "frames": 600_000},
        "control": {
            "history": "stack",
            "actions": 3,
            "repeat": 2,
            "off_road": 4.0,
            "steps": 11_000_000,
            "episode_steps": 1000,
            "staggered": True,
            "envs": 512,
            "rollout": 32,
            "batch": 2048,
            "optimizer": "soap",
            "learning_rate": 4e-3,
            "discount": 0.97,
            "exploration": (0.4, 0.1),
        },
    },
    presets={
        "quick": {},
        "smoke": {
            "episodes": 2,
            "perception": {"frames": 1024, "batch": 32, "validation_scenes": 64},
            "control": {"steps": 2048, "envs": 32, "rollout": 16, "batch": 128},
        },
    },
    gpu_stages={},
)

FROM_FRAMES = {"learner": "dqn", "sensor": "camera", "history": "stack", "actions": 0, "privileged": False}
# Bayram (2023) names only the million steps. The rest is CleanRL's for Atari, and our choice.
ATARI: dict[str, dict[str, Any]] = {
    "perception": {"style": "thesis", "frame_size": (84, 84)},
    "control": {
        "style": "thesis",
        "stack": 4,
        "steps": 1_000_000,
        "replay": 1_000_000,
        "envs": 1,
        "rollout": 2048,
        "batch": 32,
        "epochs": 8,  # a batch for every fourth step
        "width": 512,
        "learning_rate": 1e-4,
        "discount": 0.99,
        "exploration": (1, 0.01),
        "exploring_share": 0.1,
        "warm_up": 80_000,
        "return_steps": 1,
        "target_steps": 1000,
        "double": False,
    },
}
SMALL_READER = {"frame_size": (40, 40), "channels": (32, 48, 48), "hidden": (), "latent": 128}
QUICK_DQN = {
    "stack": 2,
    "steps": 400_000,
    "replay": 300_000,
    "envs": 64,
    "rollout": 128,
    "batch": 256,
    "epochs": 4,
    "width": 128,
    "optimizer": "soap",
    "learning_rate": 2e-3,
    "discount": 0.97,
    "exploration": (1, 0.02),
    "exploring_share": 0.1,
    "warm_up": 5000,
    "return_steps": 4,
    "target_steps": 4096,
    "staggered": True,
}
# Discounted, a little more speed is worth a spin now and then. To the score it is not.
_STEADY = {"paid_speed": 62}
SMOKE_DQN = {"steps": 512, "envs": 8, "rollout": 32, "batch": 32, "warm_up": 0}


def _dqn(randomization: str, colours: str) -> BuiltIn:
    control = FROM_FRAMES | {"repeat": 4, "episode_steps": 1000}
    return BuiltIn(
        f"DQN from grey frames, in {colours} colours",
        world="racing",
        settings={"randomization": randomization, "perception": {"method": "grey", **SMALL_READER}, "control": control},
        presets={
            "quick": {"control": QUICK_DQN | _STEADY},
            "thesis": ATARI,
            "smoke": {"episodes": 2, "control": QUICK_DQN | _STEADY | SMOKE_DQN},
        },
        gpu_stages={"thesis": ("control",)},
        learner="dqn",
    )


RECIPES = {"racing": _RACING, "racing-dqn": _dqn("none", "the default"), "racing-dqn-dr": _dqn("gymnasium", "random")}
