"""The recipes of the Duckie and Lane worlds."""

import math
from dataclasses import replace
from typing import Any

from anylane.control.settings import LearnerName
from anylane.perception.methods import METHODS, Method
from anylane.runs.built_in.entry import BuiltIn, Changes

# The layer sizes and budgets of Béres (2021), tables 4, 5 and 7
_THESIS_PERCEPTION = {
    "frames": 200_000 * 20,
    "frame_size": (120, 160),
    "channels": (64, 64, 64, 64),
    "hidden": (),
    "learning_rate": 1e-3,
}
_THESIS_CONTROL = {
    "steps": 131_072,
    "envs": 1,
    "rollout": 2048,
    "batch": 64,
    "epochs": 10,
    "learning_rate": 3e-4,
    "discount": 0.96,
    "gae_lambda": 0.95,
    "exploration": (math.exp(-1.2), math.exp(-1.2)),
}
_SMOKE_PERCEPTION = {"frames": 4096, "batch": 32}
# The two take about as long, since they train side by side.
_QUICK_PERCEPTION = {"frames": 220_000, "channels": (16, 24, 32, 64), "optimizer": "soap", "learning_rate": 8e-3}
_QUICK_CONTROL = {
    "steps": 3_300_000,
    "rollout": 16,
    "batch": 2048,
    "staggered": True,
    "optimizer": "soap",
    "learning_rate": 7e-3,
}

_DUCKIE = BuiltIn(
    "Supervised lane perception and a PPO controller, under all randomization",
    world="duckie",
    settings={"randomization": "all"},
    gpu_stages={"thesis": ("perception",)},
    presets={
        "quick": {"perception": _QUICK_PERCEPTION, "control": _QUICK_CONTROL},
        "thesis": {"episodes": 50, "perception": _THESIS_PERCEPTION, "control": _THESIS_CONTROL},
        "smoke": {
            "episodes": 2,
            "perception": _QUICK_PERCEPTION | _SMOKE_PERCEPTION,
            "control": _QUICK_CONTROL | {"steps": 32_768, "envs": 256, "batch": 512},
        },
    },
)

# A variant as he built it: also table 6, plain layers, his labels and his reward
_HIS_WAY = {"style": "thesis", "privileged": False, "actions": 0, "centring": 0, "alignment": 0, "smoothness": 0}
_AS_PUBLISHED = {
    "episodes": 50,
    "perception": _THESIS_PERCEPTION
    | {"style": "thesis", "scenes": 200_000, "batch": 64, "labels": "curvature", "latent": 8}
    | {"decoder": (64, 64, 64, 64)},
    "control": _THESIS_CONTROL | _HIS_WAY,
}
_SMOKE = {
    "episodes": 2,
    "perception": _SMOKE_PERCEPTION | {"frames": 512, "validation_scenes": 64},
    "control": {"steps": 512, "envs": 16, "rollout": 16, "batch": 128},
}
# Rendered steps are dear. A critic that knows the truth can be trusted far, and wide exploration finds the rare turns.
_BY_CAMERA = {"sensor": "camera", "history": "stack", "gae_lambda": 0.5, "exploration": (0.35, 0.15), "smoothness": 0.2}
_THROUGH_ENCODER = {"steps": 600_000, "envs": 128, "batch": 512, "epochs": 4}
_FROM_PIXELS = {"steps": 300_000, "envs": 64, "batch": 256, "learning_rate": 5e-3, "gae_lambda": 0.8}


def _variant(name: str, method: Method) -> BuiltIn:
    views = 1 + bool(method.invariance)
    perception: dict[str, Any] = {"method": name, "precision": "auto"}
    if method.is_supervised:
        perception |= {"labels": "both", "frames": 360_000 // views}
        summary = f"Supervised on {method.input} frames"
    elif method.target:
        perception |= {"frames": 480_000 // (views + 1), "batch": 64, "hidden": (256,), "learning_rate": 2e-3}
        if name == "vae-rnd":  # it has the least to go by, and a finer last layer keeps more of the far tape
            perception["channels"] = (16, 32, 64)
        summary = f"Autoencoder from {method.input}{' and real' * method.mixes_real} to {method.target} frames"
    else:
        perception |= {"hidden": (), "latent": 64}
        summary = f"PPO from the pixels of {method.input} frames"
    is_modular = method.loss != "none"
    control = _BY_CAMERA | (_THROUGH_ENCODER if is_modular else _FROM_PIXELS)
    randomization = "visual" if "randomized" in method.views else "none"
    return BuiltIn(
        summary + f", invariant to {method.invariance} ones" * bool(method.invariance),
        world="duckie",
        settings={"randomization": randomization, "perception": perception, "control": control},
        presets={"quick": {}, "thesis": _AS_PUBLISHED, "smoke": _SMOKE},
        gpu_stages={"thesis": ("perception",) if is_modular else ("control",)},
    )


def _controller(summary: str, randomization: str, labels: str, control: Changes, quick: Changes) -> BuiltIn:
    """A recipe of the Lane world."""
    perception = {"method": "ideal", "labels": labels}
    return BuiltIn(
        summary,
        world="lane",
        settings={"randomization": randomization, "perception": perception, "control": {"sensor": "ideal", **control}},
        presets={
            "quick": {"control": quick},
            "thesis": {"episodes": 50, "control": _THESIS_CONTROL},
            "smoke": {"episodes": 2, "control": _SMOKE["control"]},
        },
        gpu_stages={},
    )


def _of_table_3(history: str, randomization: str) -> BuiltIn:
    seen = "three stacked states" if history == "stack" else "the state and wheel encoders"
    summary = f"PPO on {seen}" + ", under dynamics randomization" * (randomization != "none")
    control = _THESIS_CONTROL | _HIS_WAY | {"history": history, "test_episodes": 32}
    quick = {"steps": 32 * 16_384, "envs": 256, "rollout": 64, "batch": 512, "epochs": 5, "learning_rate": 1.5e-3}
    return _controller(summary, randomization, "curvature", control, quick)


def _classical(learner: LearnerName, name: str) -> BuiltIn:
    return replace(_controller(f"{name}, with gains tuned under table 2", "dynamics", "both", {}, {}), learner=learner)


# It cuts corners, since its speed is the outer wheel's. The price of an offset sets how far.
_LANE_REWARD = {"cornering": 0.08, "centring": 2.8, "centre_width": 10, "mean_offset": 0.022, "alignment": 0}
_LANE = _LANE_REWARD | {
    "smoothness": 0.13,
    "history": "both",
    "mirrored": True,
    "width": 48,
    "episode_steps": 400,
    "staggered": True,
    "optimizer": "soap",
    "learning_rate": 9e-3,
    "discount": 0.97,
    "gae_lambda": 0.85,
    "exploration": (0.4, 0.12),
}
_LANE_QUICK = {"steps": 1_750_000, "envs": 512, "rollout": 16, "batch": 2048, "epochs": 3}

RECIPES = {
    "duckie": _DUCKIE,
    **{
        name: _variant(name, method)
        for name, method in METHODS.items()
        if name not in ("duckie", "ideal") and method.family == "wheeled"
    },
    "lane": _controller(
        "PPO on the lane ahead, encoders and a memory, under table 2", "dynamics", "both", _LANE, _LANE_QUICK
    ),
    "stack": _of_table_3("stack", "none"),
    "stack-dr": _of_table_3("stack", "dynamics"),
    "enc": _of_table_3("encoders", "none"),
    "enc-dr": _of_table_3("encoders", "dynamics"),
    "pid": _classical("pid", "A PID controller"),
    "pursuit": _classical("pursuit", "Pure pursuit"),
}
