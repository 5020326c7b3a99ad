"""The CUDA back end without a GPU. It prints how it differs from the CPU under Numba's simulator, and elsewhere how
many lines of PTX each kernel compiles to."""

import json
from contextlib import nullcontext
from types import SimpleNamespace
from unittest import mock

import gymnasium as gym
import numpy as np
from devices import differences
from numba import cuda

from anylane.common import devices, gpu
from anylane.worlds import WORLDS
from anylane.worlds.duckie.views import RENDERINGS


class OnHost(gpu.Gpu):
    device = "cpu"

    def view(self, memory, shape=None, dtype=np.uint8):
        array = memory.numpy().reshape(-1).view(gpu._aligned_type(np.dtype(dtype))).reshape(shape or memory.shape)
        return with_fields(array)

    def _stream(self):
        return 0


def with_fields(array):
    return array.view(np.recarray) if array.dtype.names else array


class Compiling(OnHost):
    ptx = {}  # noqa: RUF012

    def _launch(self, entry, threads, arguments):
        from numba.cuda.typing.typeof import typeof

        if (name := entry.py_func.__qualname__) not in self.ptx:
            types, fastmath = (typeof(threads), typeof(arguments)), entry.targetoptions["fastmath"]
            self.ptx[name] = cuda.compile_ptx(entry.py_func, types, cc=(9, 0), fastmath=fastmath)[0]


def simulate():
    gpu.Gpu, gpu._SCRATCH_BYTES = OnHost, 2**16  # so that a batch is drawn in parts
    return {
        "duckie": differences("anylane/Duckie-v0", 4, 2, RENDERINGS, randomization="all", size=(18, 24)),
        "lane": differences("anylane/Lane-v0", 4, 40, randomization="all"),
        "town": differences("anylane/Town-v0", 2, 3, ("birdeye",), vehicles=20, walkers=3, resolution=24),
        "racing": differences("anylane/Racing-v0", 4, 2, ("randomized",), randomization="all", size=(24, 24)),
    }


def compile_all():
    gpu.Gpu = Compiling
    card = SimpleNamespace(compute_capability=(9, 0))
    with (
        mock.patch("numba.cuda.dispatcher.get_current_device", return_value=card),
        mock.patch.object(cuda, "synchronize"),
    ):
        for world in WORLDS.values():
            envs = gym.make_vec(world.gym_id, 2, device="cuda")
            envs.reset()
            envs.step(envs.world.fair_actions())
    return {name: text.count("\n") for name, text in Compiling.ptx.items()}


if __name__ == "__main__":
    devices.choose_device, cuda.mapped = str, lambda array: nullcontext(with_fields(array))
    print(json.dumps(simulate() if cuda.config.ENABLE_CUDASIM else compile_all()))
