"""Towns by seed, by name or from a file. One that was read is kept in the user's cache."""

import functools
import hashlib
import os
import re
import sys
import urllib.request
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from anylane.common.compiled import Array, source_digest
from anylane.common.documents import read_limited
from anylane.common.errors import NO_CARLA, UserError, check_range, match_name, within
from anylane.common.files import NameOrPath, looks_like_path, replacing, write_atomically
from anylane.common.workers import Worker
from anylane.onboard.folders import user_path
from anylane.worlds.town.roads.generator import generate
from anylane.worlds.town.roads.ground import Ground, pack_ground
from anylane.worlds.town.roads.network import Network
from anylane.worlds.town.roads.opendrive import read_layout
from anylane.worlds.town.roads.packing import pack_network

CARLA_PYTHON = Path(sys.prefix, "carla", "bin", "python")
"""Of the environment that `make carla` sets up inside ours. It reads towns for a Python that has no such library."""
FOLDER_VARIABLE = "ANYLANE_TOWNS"
_MOST_BYTES, _MOST_KM, _PATIENCE = 2**27, 300, 60
# MIT-licensed, by the Computer Vision Center of the Universitat Autònoma de Barcelona
_CARLA = "https://raw.githubusercontent.com/carla-simulator/opendrive-test-files/5929b67cc414b611b701ad251fe1e6d30f465bba/OpenDrive"
_SCENIC = "https://raw.githubusercontent.com/BerkeleyLearnVerify/Scenic/7529c3e3f5222df4d8cff33a11ef9aebd7f5a11d/assets/maps/CARLA"
KNOWN = {
    "Town01": (_CARLA, "15794f0dff5911837e6059ed628618ad666b3526748b698c0be25cdef7b27f70"),
    "Town02": (_CARLA, "a6f47c763e09cdf34e759540eef8ef9399e2d899d8eaa33054a5203bceb5494b"),
    "Town03": (_CARLA, "a711706c130c12b788538439fa326f95c92b2486cff810c3001e8c5e04098299"),
    "Town04": (_CARLA, "1f334fab0f430819a93ad9f0c4a18cec8ff0c4d208412fa77eabaacdb327360d"),
    "Town05": (_CARLA, "d01a356d8f5bfb2e508347d08cfaa09f4f395062187038ba8b4212141e354e37"),
    "Town10HD": (_SCENIC, "5d883b799f634030af92be1e9d79d107845540ba04338e8c60e095be1aef7be7"),
}
# gym-carla's: the middle of the starts, and the four exits
_ROUNDABOUTS = {"Town03": ((52.1, 4.2), (4.46, 61.46), (-49.53, 2.89), (-6.48, -55.47), (35.96, -3.33))}
_CACHED = re.compile(r"[^/\\]*@([0-9a-f]{16})")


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
        check_range("town_seed", seed, 0, 2**63)
        return _generated(int(seed))
    with within(town):
        return from_opendrive(*find_opendrive(town))


def from_opendrive(name: str, content: bytes) -> Town:
    digest = hashlib.sha256(content).hexdigest()
    with FileLock(_cache() / f".{digest[:16]}.lock"):  # a study's workers may all meet a town at once
        if not (kept := _cache() / f"{digest[:16]}.xodr").exists():
            _check_readable(content)
            write_atomically(kept, content)
        network, ground = _packed(kept)
    known = next((each for each, (_, own) in KNOWN.items() if own == digest), None)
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


def is_name(town: NameOrPath) -> bool:
    """Rather than a file, or one that is in the cache."""
    return not (looks_like_path(Path(town)) or _CACHED.fullmatch(str(town)))


def cached_file(town: NameOrPath | None) -> Path | None:
    """Where this machine keeps a town that was read from a file."""
    return _cache() / f"{found[1]}.xodr" if (found := _CACHED.fullmatch(str(town))) else None


def find_opendrive(town: NameOrPath) -> tuple[str, bytes]:
    """A name, and the content."""
    path = user_path(town)
    if kept := cached_file(town):
        if not kept.exists():
            raise UserError("this town was read from a file that this machine has not seen; preview that file once")
        return str(town).rpartition("@")[0], kept.read_bytes()
    if not is_name(town):
        return path.stem, read_limited(path, _MOST_BYTES)
    address, digest = KNOWN[name := match_name(town, KNOWN, "town")]
    if (kept := _cache() / f"{digest[:16]}.xodr").exists():
        return name, kept.read_bytes()
    folder = os.environ.get(FOLDER_VARIABLE)
    source = user_path(folder) / f"{name}.xodr" if folder else f"{address}/{name}.xodr"
    with within(source):
        content = read_limited(source, _MOST_BYTES) if isinstance(source, Path) else _download(source)
        if hashlib.sha256(content).hexdigest() != digest:
            raise UserError(
                f"its SHA-256 is not that of {name}; to drive in another version, give its file as the town"
            )
    return name, content


def as_text(content: bytes) -> str:
    """In any encoding that XML allows."""
    return ElementTree.tostring(ElementTree.fromstring(content), "unicode")


def _download(address: str) -> bytes:
    try:
        with urllib.request.urlopen(address, timeout=_PATIENCE) as answer:
            return answer.read(_MOST_BYTES)
    except OSError as error:
        raise UserError(f"{error}; fetch it by hand, and set {FOLDER_VARIABLE} to its folder") from None


def _check_readable(content: bytes) -> None:
    try:
        root = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        raise UserError(f"not OpenDRIVE, which is XML: {error}") from None
    if root.tag != "OpenDRIVE" or root.find("road/lanes/laneSection/*/lane[@type='driving']") is None:
        raise UserError("not OpenDRIVE with a lane for driving")
    if any(road.find("planView/geometry") is None for road in root.iter("road")):
        raise UserError("not OpenDRIVE: a road has no geometry")
    try:
        metres = sum(abs(float(road.attrib["length"])) for road in root.iter("road"))
    except (KeyError, ValueError):
        raise UserError("not OpenDRIVE: a road has no length that is a number") from None
    if not metres <= 1000 * _MOST_KM:
        raise UserError(f"it has {metres / 1000:,.0f} km of roads, and the limit is {_MOST_KM}")


def _cache() -> Path:
    (folder := user_cache_path("anylane") / "towns").mkdir(parents=True, exist_ok=True)
    return folder
