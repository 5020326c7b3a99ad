"""On a real GPU. Without one, tests/acceptance/test_cuda.py checks what it can."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from devices import differences

import anylane
from anylane.common.devices import has_cuda_compiler
from anylane.common.errors import UserError
from anylane.worlds.duckie.views import RENDERINGS

on_gpu = pytest.mark.skipif(
    not (torch.cuda.is_available() and has_cuda_compiler()), reason="needs a GPU and `make cuda`"
)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs the lack of a GPU")
def test_a_missing_gpu_is_named():
    with pytest.raises(UserError, match="no CUDA device"):
        gym.make_vec("anylane/Duckie-v0", 2, device="cuda")


@on_gpu
@pytest.mark.parametrize("randomization", ["none", "all"])
@pytest.mark.parametrize(
    ("name", "renderings"),
    [("Duckie", RENDERINGS), ("Lane", ()), ("Town", ("birdeye",)), ("Racing", ("randomized", "segmented"))],
)
def test_a_world_on_the_gpu_is_the_world_on_the_cpu(name, renderings, randomization):
    found = differences(f"anylane/{name}-v0", 200, 150, renderings, randomization=randomization, max_episode_steps=100)
    assert max(found.values()) < 2e-3, found


@on_gpu
def test_frames_are_kept_and_repeat_exactly_on_any_stream():
    def frames():
        envs = gym.make_vec("anylane/Duckie-v0", 300, device="cuda", randomization="all", autoreset_mode="same_step")
        kept = [envs.reset(seed=0)[0], *(envs.step(torch.zeros(300, device="cuda"))[0] for _ in range(60))]
        return torch.stack(kept).cpu()

    first = frames()
    with torch.cuda.stream(torch.cuda.Stream()):
        assert torch.equal(first, frames())
    assert not torch.equal(first[0], first[-1])


@on_gpu
def test_what_stays_on_the_host():
    options = {"device": "cuda", "autoreset_mode": "same_step", "max_episode_steps": 1, "render_mode": "rgb_array"}
    envs = gym.make_vec("anylane/Racing-v0", 3, **options)
    envs.reset()
    *tensors, info = envs.step(envs.action_space.sample())
    assert all(each.is_cuda for each in (*tensors, *info["final_obs"]))
    assert all(isinstance(each, np.ndarray) for each in (info["speed"], *envs.render()))


@on_gpu
@pytest.mark.parametrize("recipe", ["duckie", "sup-can", "dvae-aug", "e2e-rnd", "racing", "racing-dqn-dr", "town"])
def test_training_on_the_gpu_repeats_exactly(recipe, tmp_path):
    runs = [anylane.train(recipe, preset="smoke", device="cuda", out=tmp_path / name) for name in "ab"]
    for stage in runs[0].recipe.stages:
        assert runs[0].weights_file(stage).read_bytes() == runs[1].weights_file(stage).read_bytes()
