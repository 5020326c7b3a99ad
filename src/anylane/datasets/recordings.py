"""Reads the frames of a real camera from pictures, videos, ROS 1 bags and MCAP files, or folders of them."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
from PIL import Image, ImageOps

from anylane.common.compiled import Array
from anylane.common.errors import UserError, within
from anylane.common.files import files_under

_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
# From ROS's names of encodings to Pillow's mode and the order of its bytes
_ENCODINGS = {
    "rgb8": ("RGB", "RGB"),
    "bgr8": ("RGB", "BGR"),
    "rgba8": ("RGB", "RGBX"),
    "bgra8": ("RGB", "BGRX"),
    "mono8": ("L", "L"),
}


def recordings(path: Path) -> list[Path]:
    """The files that hold frames, in the order that a person would count them. Hidden ones are left out."""
    if not path.exists():
        raise UserError(f"{path} does not exist")
    named = [(name, file) for name, file in files_under(path) if file.suffix.lower() in _READERS]
    visible = [(name, file) for name, file in named if not any(part.startswith(".") for part in name.split("/"))]
    if not visible:
        raise UserError(f"{path} holds no frames; give a file that ends in {', '.join(_READERS)}, or a folder of them")
    return [file for _, file in sorted(visible, key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(20), each[0]))]


def read_frames(file: Path) -> Iterator[Array]:
    """Upright RGB frames, each at its own size."""
    is_empty = True
    with within(file):
        try:
            for frame in _READERS[file.suffix.lower()](file):
                is_empty = False
                yield frame
        except UserError:
            raise
        except Exception as error:  # the decoders' errors share no narrower base
            raise UserError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
        if is_empty:
            raise UserError("holds no frames")


def _read_picture(file: Path | IO[bytes]) -> Iterator[Array]:
    with Image.open(file, formats=("JPEG", "PNG")) as picture:
        upright = ImageOps.exif_transpose(picture)
    if upright.mode == "I;16":  # which `convert` would clip to white
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    yield np.asarray(upright.convert("RGBA" if upright.mode == "P" else upright.mode).convert("RGB"))


def _read_video(file: Path) -> Iterator[Array]:
    with file.open("rb") as content, av.open(content, "r") as container:
        for stream in container.streams.video[:1]:
            stream.codec_context.options = {"err_detect": "explode"}  # rather than fill lost parts with smears
            for frame in container.decode(stream):
                yield np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))


def _read_bag(file: Path) -> Iterator[Array]:
    from rosbags.rosbag1 import Reader
    from rosbags.rosbag2.storage_mcap import McapReader  # the general reader minds the case of the suffix
    from rosbags.typesys import Stores, get_typestore

    is_first = file.suffix.lower() == ".bag"
    types = get_typestore(Stores.ROS1_NOETIC if is_first else Stores.LATEST)
    decode = types.deserialize_ros1 if is_first else types.deserialize_cdr
    reader: Any = Reader(file) if is_first else McapReader(file)
    reader.open()
    with closing(reader):
        for connection, _, content in reader.messages(_camera(reader.connections)):
            message: Any = decode(content, connection.msgtype)
            if connection.msgtype == _COMPRESSED:
                yield from _read_picture(io.BytesIO(message.data))
            elif message.encoding in _ENCODINGS:
                (mode, order), size = _ENCODINGS[message.encoding], (message.width, message.height)
                yield np.asarray(Image.frombytes(mode, size, message.data, "raw", order, message.step).convert("RGB"))
            else:
                raise UserError(f"{connection.topic} is in {message.encoding}; use one of {', '.join(_ENCODINGS)}")


def _camera(connections: list[Any]) -> list[Any]:
    """A Duckiebot's log also holds pictures for debugging, which no camera would see."""
    pictures = [each for each in connections if each.msgtype in (_RAW, _COMPRESSED) and each.msgcount]
    cameras = [each for each in pictures if each.topic.endswith("camera_node/image/compressed")]
    topics = sorted({each.topic for each in pictures})
    if not cameras and len(topics) != 1:
        raise UserError(f"has several topics of images, {', '.join(topics)}; keep one" if topics else "holds no frames")
    return cameras or pictures


_READERS: dict[str, Callable[[Path], Iterator[Array]]] = {
    **dict.fromkeys((".jpg", ".jpeg", ".png"), _read_picture),
    **dict.fromkeys((".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg"), _read_video),
    **dict.fromkeys((".bag", ".mcap"), _read_bag),
}
