"""Reads ROS 1 bags and MCAP files: any of their messages, and a camera's frames."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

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


class Bag(NamedTuple):
    kinds: dict[str, str]
    """The type of each topic that has messages."""
    messages: Callable[[list[str]], Iterator[tuple[str, float, Any]]]
    """Of some topics: the topic, when it was recorded in s, and the message."""


def open_log(file: Path) -> AbstractContextManager[Bag]:
    return _open_mcap(file) if file.suffix.lower() == ".mcap" else _open_bag(file)


def read_camera(file: Path) -> Iterator[tuple[float, Array | bytes]]:
    """Times in s, with RGB frames or the content of picture files."""
    with open_log(file) as bag:
        for topic, heard, message in bag.messages([_camera(bag.kinds)]):
            stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
            yield stamp or heard, message.data.tobytes() if bag.kinds[topic] == _COMPRESSED else _picture(message)


@contextmanager
def _open_bag(file: Path) -> Iterator[Bag]:
    from rosbags.rosbag1 import Reader

    def messages(topics: list[str]) -> Iterator[tuple[str, float, Any]]:
        if chosen := [each for each in reader.connections if each.topic in topics]:  # none would mean all
            types = _types(True, {each.msgtype: each.msgdef.data for each in chosen})
            for each, heard, content in reader.messages(chosen):
                yield each.topic, heard / 1e9, types.deserialize_ros1(content, each.msgtype)

    (reader := Reader(file)).open()
    with closing(reader):
        yield Bag({each.topic: each.msgtype for each in reader.connections if each.msgcount}, messages)


@contextmanager
def _open_mcap(file: Path) -> Iterator[Bag]:
    """With messages of ROS 1 or 2."""
    from mcap.reader import make_reader

    def messages(topics: list[str]) -> Iterator[tuple[str, float, Any]]:
        if topics:
            is_first = any(each.message_encoding == "ros1" for each in used if each.topic in topics)
            types = _types(is_first, {kinds[topic]: schemas[topic].data.decode() for topic in topics})
            decode = types.deserialize_ros1 if is_first else types.deserialize_cdr
            for _, channel, message in reader.iter_messages(topics):
                yield channel.topic, message.log_time / 1e9, decode(message.data, kinds[channel.topic])

    with file.open("rb") as content:
        if not (summary := (reader := make_reader(content)).get_summary()) or not summary.statistics:
            raise UserError("has no index; add one with `mcap recover`")
        used = [each for each in summary.channels.values() if summary.statistics.channel_message_counts.get(each.id)]
        schemas = {each.topic: summary.schemas[each.schema_id] for each in used if each.schema_id}
        yield Bag(kinds := {topic: _full_name(schema.name) for topic, schema in schemas.items()}, messages)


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


def _types(is_first: bool, definitions: Mapping[str, str]) -> Any:
    """The standard ones, and those others that a log defines."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    types = get_typestore(Stores.ROS1_NOETIC if is_first else Stores.LATEST)
    for kind in definitions.keys() - types.types.keys():
        defined = get_types_from_msg(definitions[kind], kind)
        types.register({name: fields for name, fields in defined.items() if name not in types.types})
    return types


def _picture(message: Any) -> Array:
    if message.encoding not in _ENCODINGS:
        raise UserError(f"its frames are in {message.encoding}; use one of {', '.join(_ENCODINGS)}")
    frame = av.VideoFrame(message.width, message.height, _ENCODINGS[message.encoding])
    row_bytes = message.width * frame.format.padded_bits_per_pixel // 8
    rows = np.zeros((message.height, frame.planes[0].line_size), np.uint8)
    rows[:, :row_bytes] = message.data.reshape(message.height, message.step)[:, :row_bytes]
    frame.planes[0].update(rows.tobytes())
    return frame.to_ndarray(format="rgb24")
