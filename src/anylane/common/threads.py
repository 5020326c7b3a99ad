"""Shares a batch among threads. Kernels release Python's lock, so they run side by side."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_THREADS = 256
_FRAMES_WORTH_A_THREAD = 4


def share(work: Callable[[int, slice], None], count: int, threads: int, least: int) -> None:
    """Call `work` with the number of each part and its slice of `count` items. A part has at least `least`."""
    parts = min(threads, count // least)
    if parts <= 1:
        work(0, slice(None))
        return
    own, *others = (slice(count * part // parts, count * (part + 1) // parts) for part in range(parts))
    futures = [_pool().submit(work, *each) for each in enumerate(others, 1)]
    try:
        work(0, own)
    finally:
        wait(futures)  # or the next call would share their scratch space
    for future in futures:
        future.result()


def share_frames(
    draw: Callable[[int, NDArray[Any], NDArray[Any]], None], envs: NDArray[Any], size: tuple[int, int], threads: int
) -> NDArray[Any]:
    """`draw` gets the number of a part, its environments, and their flattened frames to fill."""
    out = np.empty((len(envs), size[0] * size[1] * 3), np.uint8)
    share(lambda number, part: draw(number, envs[part], out[part]), len(envs), threads, _FRAMES_WORTH_A_THREAD)
    return out.reshape(len(envs), *size, 3)


@functools.cache
def _pool() -> ThreadPoolExecutor:
    """It starts threads only as they are needed."""
    return ThreadPoolExecutor(MAX_THREADS, "anylane")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits the pool, but not its threads
