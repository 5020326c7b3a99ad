"""Towns by seed, by name or from a file. One that was read is kept in the user's cache."""

import functools
import hashlib
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock

from anylane.common.compiled import Array, source_digest
from anylane.common.errors import NO_CARLA, UserError, check_seed, within
from anylane.common.files import NameOrPath, replacing, write_atomically
from anylane.common.workers import Worker
from anylane.worlds.town.roads.files import as_text, cache_folder, check_readable, find_opendrive, known_as
from anylane.worlds.town.roads.generator import generate
from anylane.worlds.town.roads.ground import Ground, pack_ground
from anylane.worlds.town.roads.network import Network
from anylane.worlds.town.roads.opendrive import read_layout
from anylane.worlds.town.roads.packing import pack_network

CARLA_PYTHON = Path(sys.prefix, "carla", "bin", "python")
"""Of the environment that `make carla` sets up inside ours. It reads towns for a Python that has no such library."""
# gym-carla's: the middle of the starts, and the four exits
_ROUNDABOUTS = {"Town03": ((52.1, 4.2), (4.46, 61.46), (-49.53, 2.89), (-6.48, -55.47), (35.96, -3.33))}


class Town(NamedTuple):
    name: str
    """It holds no path, and finds the town again on this machine."""
    network: Network
    ground: Ground
    roundabout: Array
    """x and y of that task's start and then of its goals, if it has one."""

    @property
    def room(self) -> int:
        """For other vehicles. On fuller roads, traffic could lock up."""
        return int(0.6 * len(self.network.slots))


def load_town(town: NameOrPath | None, seed: int = 0) -> Town:
    """Without a name or a file, the one that is generated from the seed."""
    if town is None:
        check_seed(seed, "town_seed")
        return _generated(int(seed))
    with within(town):
        return from_opendrive(*find_opendrive(town))


def from_opendrive(name: str, content: bytes) -> Town:
    digest = hashlib.sha256(content).hexdigest()
    with FileLock(cache_folder() / f".{digest[:16]}.lock"):  # a study's workers may all meet a town at once
        if not (kept := cache_folder() / f"{digest[:16]}.xodr").exists():
            check_readable(content)
            write_atomically(kept, content)
        network, ground = _packed(kept)
    known = known_as(digest)
    roundabout = np.array(_ROUNDABOUTS.get(known or name, ()), float).reshape(-1, 2)
    return Town(known or f"{name}@{digest[:16]}", network, ground, roundabout)


@functools.lru_cache(4)
def _generated(seed: int) -> Town:
    layout, roundabout = generate(seed)
    return Town("generated", pack_network(layout), pack_ground(layout), roundabout)


@functools.lru_cache(4)
def _packed(file: Path) -> tuple[Network, Ground]:
    if not (packed := file.with_suffix(f".{source_digest(read_layout)}.npz")).exists():
        if find_spec("carla"):
            _pack(file, packed)
        elif CARLA_PYTHON.exists():
            with closing(Worker("CARLA's client", str(CARLA_PYTHON))) as worker:
                worker.call(_pack, file, packed)
        else:
            raise UserError(f"reading OpenDRIVE {NO_CARLA}")
    with np.load(packed) as stored:
        return Network(*(stored[name] for name in Network._fields)), Ground(*(stored[name] for name in Ground._fields))


def _pack(file: Path, packed: Path) -> None:
    import carla

    try:
        layout = read_layout(carla.Map(file.stem, as_text(file.read_bytes())))
    except (RuntimeError, IndexError) as error:
        raise UserError(f"CARLA cannot read it: {error}") from None
    with replacing(packed) as partial, partial.open("wb") as out:
        np.savez(out, **pack_network(layout)._asdict(), **pack_ground(layout)._asdict())
