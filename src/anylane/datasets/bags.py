"""Reads a camera's messages from ROS 1 bags and MCAP files."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import av
import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError

_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
# From ROS's names of encodings to FFmpeg's
_ENCODINGS = {
    **{"rgb8": "rgb24", "bgr8": "bgr24", "rgba8": "rgba", "bgra8": "bgra", "mono8": "gray"},
    **{"8UC1": "gray", "8UC3": "bgr24", "8UC4": "bgra"},  # what cv_bridge calls OpenCV's pictures by default
    **{"yuv422": "uyvy422", "uyvy": "uyvy422", "yuv422_yuy2": "yuyv422", "yuyv": "yuyv422"},
    **{name: name for name in ("bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg8")},
}


def read_bag(file: Path) -> Iterator[Array | bytes]:
    """RGB frames, or the content of picture files."""
    from rosbags.rosbag1 import Reader

    (reader := Reader(file)).open()
    with closing(reader):
        topic = _camera({each.topic: each.msgtype for each in reader.connections if each.msgcount})
        for connection, _, content in reader.messages([each for each in reader.connections if each.topic == topic]):
            yield _picture(content, connection.msgtype, "ros1")


def read_mcap(file: Path) -> Iterator[Array | bytes]:
    """The same, for messages of ROS 1 or 2."""
    from mcap.reader import make_reader

    with file.open("rb") as content:
        if not (summary := (reader := make_reader(content)).get_summary()) or not summary.statistics:
            raise UserError("has no index; add one with `mcap recover`")
        used = (each for each in summary.channels.values() if summary.statistics.channel_message_counts.get(each.id))
        kinds = {each.topic: _full_name(summary.schemas[each.schema_id].name) for each in used if each.schema_id}
        for _, channel, message in reader.iter_messages([_camera(kinds)]):
            yield _picture(message.data, kinds[channel.topic], channel.message_encoding)


def _full_name(kind: str) -> str:
    return kind if "/msg/" in kind else kind.replace("/", "/msg/")


def _camera(kinds: Mapping[str, str]) -> str:
    """Of topics with their types. A log also holds depth, pictures for debugging, and one camera in several forms."""
    topics = sorted((kind == _RAW, topic) for topic, kind in kinds.items() if kind in (_RAW, _COMPRESSED))
    names = [topic for _, topic in topics]
    names = [name for name in names if "depth" not in name.lower()] or names
    names = [name for name in names if "camera_node/image/" in name] or names
    cameras = sorted({name.removesuffix("/compressed").removesuffix("/raw") for name in names})
    if len(cameras) != 1:
        raise UserError(f"has several topics of images, {', '.join(cameras)}; keep one" if names else "holds no frames")
    return names[0]


@cache
def _types(is_first: bool) -> Any:
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS1_NOETIC if is_first else Stores.LATEST)


def _picture(content: bytes, kind: str, serialization: str) -> Array | bytes:
    types = _types(serialization == "ros1")
    message = (types.deserialize_ros1 if serialization == "ros1" else types.deserialize_cdr)(content, kind)
    if kind == _COMPRESSED:
        return message.data.tobytes()
    if message.encoding not in _ENCODINGS:
        raise UserError(f"its frames are in {message.encoding}; use one of {', '.join(_ENCODINGS)}")
    frame = av.VideoFrame(message.width, message.height, _ENCODINGS[message.encoding])
    row_bytes = message.width * frame.format.padded_bits_per_pixel // 8
    rows = np.zeros((message.height, frame.planes[0].line_size), np.uint8)
    rows[:, :row_bytes] = message.data.reshape(message.height, message.step)[:, :row_bytes]
    frame.planes[0].update(rows.tobytes())
    return frame.to_ndarray(format="rgb24")
