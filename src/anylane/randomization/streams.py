"""Random numbers without state: a hash of the episode's key, a stream's name and a counter.

So each environment and concern has its own stream, no draw can shift another, and a checkpoint needs only the keys.
"""

import math
import zlib

import numpy as np

from anylane.common.compiled import Array, device, u64


def stream(name: str) -> int:
    return zlib.crc32(name.encode())


def episode_keys(seeds: Array, episodes: Array | int = 0) -> Array:
    """The key of the given episode of environments with these seeds."""
    return _mix(_mix(seeds.astype(np.uint64)) + np.asarray(episodes, np.uint64))  # type: ignore[arg-type,return-value]


def batch_keys(seed: int, count: int, number: int = 0) -> Array:
    """The `number`th `count` episodes of one seed."""
    return episode_keys(np.full(count, seed), number * count + np.arange(count))


def derive_seed(seed: int, purpose: str) -> int:
    """A seed for one purpose, far from those that users type, so that training never replays an evaluation."""
    return int(np.random.SeedSequence([seed, stream(purpose)]).generate_state(1, np.uint64)[0] >> np.uint64(2))


@device
def _mix(x: int) -> int:
    """SplitMix64."""
    x = x + u64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> u64(27))) * u64(0x94D049BB133111EB)
    return x ^ (x >> u64(31))


@device
def random_bits(key: int, name: int, counter: int) -> int:
    return _mix(_mix(u64(key) ^ (u64(name) << u64(32))) + u64(counter))


@device
def random_uniform(key: int, name: int, counter: int) -> float:
    """In [0, 1)."""
    return (random_bits(key, name, counter) >> u64(11)) * 2.0**-53


@device
def random_normal(key: int, name: int, counter: int) -> float:
    """Uses `counter` and the one after it."""
    radius = math.sqrt(-2 * math.log(1 - random_uniform(key, name, counter)))
    return radius * math.cos(2 * math.pi * random_uniform(key, name, counter + 1))
