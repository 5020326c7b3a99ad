"""Reads the frames of a real camera from pictures, videos, ROS 1 bags and MCAP files, or folders of them."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import av
import numpy as np
from PIL import Image

from anylane.common.compiled import Array
from anylane.common.errors import UserError, within
from anylane.common.files import files_under
from anylane.datasets.bags import read_camera

type Timed = tuple[float | None, Array | None]  # a picture has no time, and a damaged message no frame
_ORIENTATION = 0x0112
# For each of EXIF's orientations, what puts a picture upright: whether to transpose it, and then the axes to flip
_UPRIGHT = {2: (0, (1,)), 3: (0, (0, 1)), 4: (0, (0,)), 5: (1, ()), 6: (1, (1,)), 7: (1, (0, 1)), 8: (1, (0,))}
_MOST_MISSING = 0.5  # s by which a video may end before it says


def recordings(path: Path) -> list[Path]:
    """The files that hold frames, in the order that a person would count them. Hidden ones are left out."""
    if not path.exists():
        raise UserError(f"{path} does not exist")
    once: dict[Path, Path] = {}  # a folder may be linked twice
    for _, file in files_under(path):
        once.setdefault(file.parent.resolve() / file.name, file)
    files = [file for file in once.values() if file.suffix.lower() in _READERS]
    if not files:
        raise UserError(f"{path} holds no frames; give a file that ends in {', '.join(_READERS)}, or a folder of them")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.as_posix()))


def read_frames(file: Path) -> Iterator[Array]:
    """Upright RGB frames, each at its own size."""
    return (frame for _, frame in read_timed(file) if frame is not None)


def read_timed(file: Path) -> Iterator[Timed]:
    is_empty = True
    with reading(file):
        for timed in _READERS[file.suffix.lower()](file):
            is_empty &= timed[1] is None
            yield timed
        if is_empty:
            raise UserError("holds no frames that can be read")


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Names the file in whatever goes wrong."""
    with within(file):
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # the decoders' errors share no narrower base
            raise UserError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _upright(frame: Array, is_transposed: int, flips: tuple[int, ...]) -> Array:
    return np.flip(frame.swapaxes(0, 1) if is_transposed else frame, flips)


def _read_picture(file: Path | IO[bytes]) -> Array:
    with Image.open(file, formats=("JPEG", "PNG")) as picture:
        if picture.mode == "I;16":  # which `convert` would clip to white. A sensor's 10 or 12 bits are stored so too.
            levels = np.asarray(picture)
            bits = next(bits for bits in (10, 12, 16) if int(levels.max()) < 2**bits)
            frame = np.dstack([(levels >> (bits - 8)).astype(np.uint8)] * 3)
        else:
            frame = np.asarray(picture.convert("RGBA" if picture.mode == "P" else picture.mode).convert("RGB"))
        # Pillow's own way also rewrites the other tags, and fails on one that is mistyped.
        return _upright(frame, *_UPRIGHT.get(picture.getexif().get(_ORIENTATION, 1), (0, ())))


def _read_video(file: Path) -> Iterator[Timed]:
    with file.open("rb") as content, av.open(content, "r") as container:
        for stream in container.streams.video[:1]:
            stream.cctx.options = {"err_detect": "explode"}  # rather than fill lost parts with smears
            reached = 0.0
            for packet in container.demux():
                if packet.pts is not None:
                    reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                frames = stream.decode(packet) if packet.stream_index == stream.index else ()
                yield from ((frame.time, _shown(frame)) for frame in frames)
            # Matroska simply ends where it is cut.
            if (
                "matroska" in container.format.name
                and reached < (container.duration or 0) / av.time_base - _MOST_MISSING
            ):
                raise UserError(f"is cut off after {reached:.1f} s")


def _shown(frame: av.VideoFrame) -> Array:
    """As its display matrix says, which can also mirror it."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    is_transposed = abs(b) > abs(a)
    signs = (b, c) if is_transposed else (d, a)
    return _upright(frame.to_ndarray(format="rgb24"), is_transposed, tuple(np.flatnonzero(np.less(signs, 0)).tolist()))


def _read_messages(file: Path) -> Iterator[Timed]:
    for time, content in read_camera(file):
        try:
            frame = _read_picture(io.BytesIO(content)) if isinstance(content, bytes) else content
        except OSError:  # cameras do send a damaged frame now and then
            frame = None
        yield time, frame


_READERS: dict[str, Callable[[Path], Iterable[Timed]]] = {
    **dict.fromkeys((".jpg", ".jpeg", ".png"), lambda file: [(None, _read_picture(file))]),
    **dict.fromkeys((".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg"), _read_video),
    **dict.fromkeys((".bag", ".mcap"), _read_messages),
}
