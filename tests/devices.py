"""Comparing a world on a GPU, real or simulated, with the same world on the CPU."""

import gymnasium as gym
import numpy as np
import torch

from anylane.common.devices import on_host
from anylane.worlds.spaces import each_part


def differences(name, count, steps, renderings=(), **options):
    """The largest error of the state, and for each rendering the share of levels that are off by more than 2."""
    on_cpu, on_gpu = (gym.make_vec(name, count, device=device, **options) for device in ("cpu", "cuda"))
    for envs in (on_cpu, on_gpu):
        envs.reset(seed=3)
    worst = 0.0
    for _ in range(steps):
        actions = on_cpu.world.fair_actions()
        (_, *wanted, _), (seen, *given, _) = on_cpu.step(actions), on_gpu.step(torch.from_numpy(actions))
        assert all(isinstance(each, torch.Tensor) for each in given)
        pairs = [*zip(wanted, (each.cpu().numpy() for each in given), strict=True)]
        pairs.append((on_cpu.world.labels, on_gpu.world.labels))
        worst = max(worst, *(abs(a.astype(float) - b).max() for a, b in pairs))
    assert on_cpu.observation_space.contains(each_part(seen, on_host))
    found = {"state": float(worst)}
    for rendering in renderings:
        wanted, given = (envs.world.render(envs.world.all[::-1], rendering, top=2) for envs in (on_cpu, on_gpu))
        assert wanted.std() > 10
        found[rendering] = float(np.mean(abs(wanted.astype(int) - given.cpu().numpy()) > 2))
    return found
