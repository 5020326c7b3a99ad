"""Runs compiled functions on a CUDA device, one thread for each environment or each column of a frame.

A world's arrays stay NumPy's, and the GPU steps them where they lie. Memory on the device is torch's, whose allocator
is quick and whose streams keep a frame from being read before it is drawn.
"""

import functools
import math
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from numba import cuda
from numpy.typing import DTypeLike

from anylane.common.compiled import Array, cache_name

_BLOCK = 128
_SCRATCH_BYTES = 2**30  # at most, unless one frame needs more

vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 asks for it when it compiles, and NumPy 2.5 removed it


class Gpu:
    device = "cuda"

    def __init__(self, state: Iterable[Array] = ()) -> None:
        """`state` is what `step` may change."""
        torch.zeros(1, device=self.device)  # Numba adopts the context that this makes
        mappings = ExitStack()
        self._state = {
            id(each): (each, mappings.enter_context(cuda.mapped(_aligned(each)))) for each in state if each.size
        }
        weakref.finalize(self, mappings.close)

    def step(self, kernel: Any, envs: Array, *arguments: Any) -> None:
        """As `kernel(envs, *arguments)`, for a `@kernel` that writes only its environments' rows of the state."""
        self._launch(_for_each_env(kernel.body), len(envs), self.upload((envs, *arguments), shares_state=True))
        cuda.synchronize()

    def draw(self, function: Callable[..., None], threads: int, *arguments: Any) -> None:
        """Call a `@pixel` function with each thread's number and arguments from here. It does not wait."""
        self._launch(_for_each_thread(function), threads, arguments)

    def upload(self, value: Any, shares_state: bool = False) -> Any:
        """For kernels, a copy of an array, or of a tuple with arrays in it."""
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(self.upload(each, shares_state) for each in value)
        if not isinstance(value, np.ndarray):
            return value
        if shares_state and id(value) in self._state:
            return self._state[id(value)][1]
        data = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        return self.view(torch.from_numpy(data).to(self.device, copy=True), value.shape, value.dtype)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Any:
        """Scratch space for kernels."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        return self.view(torch.zeros(size, dtype=torch.uint8, device=self.device), shape, dtype)

    def frames(self, count: int, size: int) -> torch.Tensor:
        return torch.empty((count, size), dtype=torch.uint8, device=self.device)

    def tensor(self, values: Array | torch.Tensor) -> torch.Tensor:
        return torch.as_tensor(values, device=self.device)

    def view(self, memory: torch.Tensor, shape: tuple[int, ...] | None = None, dtype: DTypeLike = np.uint8) -> Any:
        """A tensor's bytes, as an array for kernels."""
        layout = {"shape": shape or tuple(memory.shape), "typestr": _aligned_type(np.dtype(dtype)), "version": 3}
        return cuda.from_cuda_array_interface(layout | {"data": (memory.data_ptr(), False)}, owner=memory)

    def _launch(self, entry: Any, threads: int, arguments: tuple[Any, ...]) -> None:
        if threads:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*Grid size")  # small batches are their caller's choice
                entry[math.ceil(threads / _BLOCK), _BLOCK, self._stream()](threads, arguments)

    def _stream(self) -> Any:
        return cuda.external_stream(torch.cuda.current_stream().cuda_stream)

    def parts(self, envs: Array, frames: torch.Tensor, scratch_bytes: int) -> Iterator[tuple[int, Any, Any]]:
        """Of a batch whose frames each need that much scratch space: their number, environments and pixels."""
        most = max(_SCRATCH_BYTES // scratch_bytes, 1)
        for part in (slice(first, first + most) for first in range(0, len(envs), most)):
            yield len(envs[part]), self.upload(envs[part]), self.view(frames[part])


@functools.cache
def _aligned_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Numba reads the fields of other records a byte at a time."""
    aligned = np.dtype(dtype.descr, align=True) if dtype.names else dtype
    assert aligned.itemsize == dtype.itemsize, "records must need no padding"
    return aligned


def _aligned(array: Array) -> Array:
    return array.view(_aligned_type(array.dtype))


@functools.cache
def _for_each_env(body: Callable[..., None]) -> Any:
    def entry(threads: int, arguments: tuple[Any, ...]) -> None:
        thread = cuda.grid(1)
        if thread < threads:
            body(arguments[0][thread : thread + 1], *arguments[1:])

    return _compiled(entry, body, fastmath=False)


@functools.cache
def _for_each_thread(body: Callable[..., None]) -> Any:
    def entry(threads: int, arguments: tuple[Any, ...]) -> None:
        thread = cuda.grid(1)
        if thread < threads:
            body(thread, *arguments)

    return _compiled(entry, body, fastmath=True)


def _compiled(entry: Callable[..., None], body: Callable[..., None], fastmath: bool) -> Any:
    entry.__qualname__ = f"cuda.{cache_name(body)}"
    return cuda.jit(entry, cache=True, fastmath=fastmath)
