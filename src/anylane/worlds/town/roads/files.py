"""Finds a town's OpenDRIVE: in a file, in the user's cache or upstream."""

import hashlib
import os
import re
import urllib.request
from pathlib import Path
from xml.etree import ElementTree

from platformdirs import user_cache_path

from anylane.common.documents import read_limited
from anylane.common.errors import UserError, match_name, within
from anylane.common.files import NameOrPath, looks_like_path
from anylane.onboard.folders import user_path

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
_CACHED = re.compile(r"[^/\\]*@([0-9a-f]{16})")


def is_name(town: NameOrPath) -> bool:
    """Rather than a file, or one that is in the cache."""
    return not (looks_like_path(Path(town)) or _CACHED.fullmatch(str(town)))


def known_as(digest: str) -> str | None:
    return next((name for name, (_, own) in KNOWN.items() if own == digest), None)


def cached_file(town: NameOrPath | None) -> Path | None:
    """Where this machine keeps a town that was read from a file."""
    return cache_folder() / f"{found[1]}.xodr" if (found := _CACHED.fullmatch(str(town))) else None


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
    if (kept := cache_folder() / f"{digest[:16]}.xodr").exists():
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


def check_readable(content: bytes) -> None:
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


def cache_folder() -> Path:
    (folder := user_cache_path("anylane") / "towns").mkdir(parents=True, exist_ok=True)
    return folder
