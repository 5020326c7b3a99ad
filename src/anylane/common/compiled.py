"""The decorators for compiled code.

`@device` functions handle one environment or one pixel. They allocate nothing and use only `math`, so CUDA can compile
them too. `@kernel` functions are the CPU loops around them, which Python calls.
"""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

type Array = NDArray[Any]
type Record = Any  # one row of a structured array; its fields are attributes in compiled code

# Numba widens float32 to float64 at every Python literal, which halves the SIMD width. So pixel code wraps its
# literals in these casts, which type checkers may treat as the plain numbers they stand for.
if TYPE_CHECKING:
    f32, i32, u32, u64 = float, int, int, int
else:
    f32, i32, u32, u64 = np.float32, np.int32, np.uint32, np.uint64

ZERO, HALF, ONE, TWO = f32(0), f32(0.5), f32(1), f32(2)


def device[Function: Callable[..., Any]](function: Function) -> Function:
    """Without reference counting, which would cost more than the work of most of these functions."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=False)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A `@device` function that is too short to be worth a call. It may fuse multiplications with additions."""
    options = {"error_model": "numpy", "fastmath": {"contract"}, "forceinline": True, "_nrt": False}
    return cast(Function, register_jitable(**options)(function))


def pixel[Function: Callable[..., Any]](function: Function) -> Function:
    """A `@device` function that is free to reorder arithmetic, so that loops over it vectorize.

    It is always inlined. A call would reach one copy of it after compiling and another after loading from the cache,
    and the two would round differently.
    """
    return cast(Function, register_jitable(error_model="numpy", fastmath=True, forceinline=True, _nrt=False)(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use and cache on disk.

    Numba notices only edits to a kernel's own file, and would run stale code after an update to a function that it
    calls. So the entry point's name, which is also its cache file's, holds a digest of all the sources.
    """
    body = register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function)

    def entry(*arguments: Any) -> Any:
        return body(*arguments)

    entry.__qualname__ = cache_name(function)
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(entry)
    compiled.body = body  # for the GPU
    return cast(Function, compiled)


def cache_name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}_{source_digest(function)}"


def source_digest(function: Callable[..., Any]) -> str:
    """Of the code that a kernel can call: its own layer of the package, and the lowest three."""
    return _digest_with(function.__module__.split(".")[1])


@functools.cache
def _digest_with(layer: str) -> str:
    root, layers = Path(__file__).parent.parent, sorted({"common", "randomization", "worlds", layer})
    sources = (path.read_bytes() for each in layers for path in sorted((root / each).rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]
