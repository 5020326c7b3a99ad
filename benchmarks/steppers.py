"""Our worlds and their outside counterparts, each as a function that takes one step."""

import contextlib
import io
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

import anylane
from anylane.bridges.duckietown_process import Server
from anylane.worlds.duckie.map_files import find_map

SIZE, MAP, BATCH = (120, 160), "loop_empty", 256
ACTIONS = {1: ([-1], [1]), 2: ([0, -0.1], [2, 0.1]), 3: ([-0.1, 0, 0], [0.1, 0.5, 0])}  # by their size
Stepper = Callable[[], int]  # takes one step, and says how many environments that was


def official(has_frames: bool = True) -> Stepper:
    """Called in this process, and never reset, which favours it."""
    server = Server()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        server.open(str(find_map(MAP)), SIZE, visual=False, dynamics=False)
    if not has_frames:
        server.simulator.render_obs = lambda: None

    def step() -> int:
        server.simulator.step(np.array([0.05, -0.05]))  # turning on the spot, so that it draws every direction
        return 1

    return step


def actions(space: gym.Space[Any], *count: int) -> Callable[[], np.ndarray]:
    """Random steering, so that episodes are short and resets frequent. A car also has some gas, and never brakes."""
    if isinstance(space, gym.spaces.Discrete):
        return space.sample
    rng, (low, high) = np.random.default_rng(0), ACTIONS[space.shape[0]]
    return lambda: rng.uniform(low, high, (*count, len(low)))


def batched(world: str = "Duckie", count: int = BATCH, **options: Any) -> Stepper:
    envs = gym.make_vec(f"anylane/{world}-v0", num_envs=count, **options)
    envs.reset(seed=0)
    act = actions(envs.single_action_space, count)
    return lambda: len(envs.step(act())[1])


def for_sb3(**options: Any) -> Stepper:
    envs = anylane.make_sb3(num_envs=BATCH, seed=0, **options)
    envs.reset()
    act = actions(envs.action_space, BATCH)
    return lambda: len(envs.step(act())[1])


def single(name: str = "anylane/Duckie-v0", **options: Any) -> Stepper:
    env = gym.make(name, **options)
    env.reset(seed=0)
    act = actions(env.action_space)

    def step() -> int:
        if any(env.step(act())[2:4]):
            env.reset()
        return 1

    return step


def resets(world: str, **options: Any) -> Stepper:
    envs = gym.make_vec(f"anylane/{world}-v0", num_envs=BATCH, **options)
    envs.reset(seed=0)
    return lambda: len(envs.reset()[1]["ending"])


def envpool_racing(count: int = 8) -> Stepper:
    import envpool

    envs = envpool.make_gymnasium("CarRacing-v3", num_envs=count, num_threads=1)
    envs.reset()
    act = actions(envs.action_space, count)
    return lambda: len(envs.step(act())[1])


def highway() -> Stepper:
    view = {"observation_shape": (64, 64), "stack_size": 1, "weights": [0.3, 0.59, 0.11]}
    return single("highway_env:highway-fast-v0", config={"observation": {"type": "GrayscaleObservation", **view}})
