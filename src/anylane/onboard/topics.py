"""A Duckiebot's ROS 1 topics and ours, with their messages' definitions, so that no package of messages is needed."""

from __future__ import annotations

from typing import NamedTuple

_HEADER = f"\n{'=' * 80}\nMSG: std_msgs/Header\nuint32 seq\ntime stamp\nstring frame_id\n"
_ENCODER_TYPES = "uint8 ENCODER_TYPE_ABSOLUTE=0\nuint8 ENCODER_TYPE_INCREMENTAL=1"


class Topic(NamedTuple):
    name: str
    """Under the robot's."""
    kind: str
    definition: str


def _stamped(name: str, kind: str, fields: str) -> Topic:
    return Topic(name, kind, f"std_msgs/Header header\n{fields}{_HEADER}")


CAMERA = _stamped("camera_node/image/compressed", "sensor_msgs/CompressedImage", "string format\nuint8[] data")
WHEELS = _stamped(
    "wheels_driver_node/wheels_cmd", "duckietown_msgs/WheelsCmdStamped", "float32 vel_left\nfloat32 vel_right"
)
EXECUTED = WHEELS._replace(name="wheels_driver_node/wheels_cmd_executed")
EMERGENCY_STOP = _stamped("wheels_driver_node/emergency_stop", "duckietown_msgs/BoolStamped", "bool data")
TICKS = tuple(
    _stamped(
        f"{side}_wheel_encoder_node/tick",
        "duckietown_msgs/WheelEncoderStamped",
        f"{_ENCODER_TYPES}\nint32 data\nuint16 resolution\nuint8 type",
    )
    for side in ("left", "right")
)
KINEMATICS = "kinematics_node"  # its parameters hold the calibration

GO = Topic("anylane/go", "std_msgs/Bool", "bool data")
# The relay's beat has the robot's time, whether the emergency stop holds, and whether a request is in force.
BEAT = _stamped("anylane/relay", "anylane/Beat", "bool is_blocked\nbool is_obeying")
# A request has the stamp of the last beat that its sender heard.
REQUEST = WHEELS._replace(name="anylane/wheels_cmd")
# Only in bags: the kinematics of a drive, as JSON
SETTINGS = Topic("anylane/kinematics", "std_msgs/String", "string data")
