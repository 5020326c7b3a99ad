"""Drives a list of episodes to their ends."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.evaluation.policies import Policy
from anylane.worlds.base import World
from anylane.worlds.spaces import one_by_one

# Called before each step with the environment, its observation, what the policy made of it, and the truth
Watcher = Callable[[int, Array, Mapping[str, Array], Mapping[str, Array]], None]

_RECORDED = ("offset", "angle", "speed")


@dataclass
class Trajectory:
    number: int
    """Its place in the list of keys."""
    ending: str = "running"
    rows: list[tuple[float, ...]] = field(default_factory=list)
    """Offset, angle, speed and reward after each step that the robot survived."""
    score: float = 0
    """All its rewards."""
    steps: int = 0
    completion: float = 0
    """A share."""


def drive(world: World, policy: Policy, keys: Array, watch: Watcher | None = None) -> Iterator[Trajectory]:
    """Yields episodes as they end. A free environment takes the next key, so the batch size changes no result."""
    waiting = iter(range(len(keys)))
    running: dict[int, Trajectory] = {}
    actions = np.zeros((world.num_envs, *(world.action_space.shape or ())))

    def start_next(env: int) -> None:
        if (number := next(waiting, None)) is not None:
            world.reset(np.array([env]), keys[[number]])
            policy.begin(env)
            running[env] = Trajectory(number)

    for env in range(world.num_envs):
        start_next(env)
    idle = world.all[len(running) :]
    if len(idle):
        world.reset(idle, np.resize(keys, len(idle)))  # a world steps only once all of it has begun
    while running:
        envs, truth = np.array(list(running)), world.truth()
        for env, observation in zip(running, one_by_one(world.observe(envs)), strict=True):
            outputs = policy.act(env, observation, truth)
            action = outputs["action"]
            if action.shape != actions.shape[1:] or not np.isfinite(action).all():
                raise UserError(f"the driver returned the action {action.tolist()}; it must be {world.action_words}")
            actions[env] = action
            if watch:
                watch(env, observation, outputs, truth)
        reward, terminated, truncated = world.step(envs, actions)
        truth = world.truth()
        rows = np.column_stack([*(truth[name] for name in _RECORDED), reward]).tolist()
        for env in envs.tolist():
            running[env].score += rows[env][-1]
            if not terminated[env]:
                running[env].rows.append(rows[env])
            if terminated[env] or truncated[env]:
                running[env].ending = truth["ending"][env] if terminated[env] else world.time_out
                running[env].steps, running[env].completion = world.steps[env].item(), world.completion()[env].item()
                yield running.pop(env)
                start_next(env)
