"""A ROS 1 node among one robot's topics. Nothing else here touches rospy."""

from __future__ import annotations

import functools
import http.client
import re
import signal
import socket
import time
import xmlrpc.client
from typing import Any, Callable

from .errors import UserError
from .topics import Topic

try:
    import genpy.dynamic
    import rosgraph
    import rospy
except ImportError as error:
    raise UserError(
        f"this needs ROS 1, and {error.name} is missing; run `make ros`, or use the container of `anylane export`"
    ) from None

_PATIENCE = 5.0  # s, for the master
_FLUSH = 0.15  # s for the last messages to leave


@functools.lru_cache(None)
def _message_type(kind: str, definition: str) -> Any:
    return genpy.dynamic.generate_dynamic(kind, definition)[kind]


def message(topic: Topic, stamp: float | None = None, **fields: Any) -> Any:
    made = _message_type(topic.kind, topic.definition)(**fields)
    if stamp is not None:
        made.header.stamp = ros_time(stamp)
    return made


def ros_time(seconds: float) -> Any:
    return rospy.Time.from_sec(seconds)


class Node:
    """A second node of the same name ends the first. Signals only set `ending`, so that the owner can send zeros."""

    def __init__(self, robot: str, name: str) -> None:
        self.robot, self.ending = robot.strip().strip("/"), ""
        if not re.fullmatch(r"[A-Za-z]\w*", self.robot, re.ASCII):
            raise UserError(f"{robot!r} is not a robot's name; give its host name, without .local")
        self._name = f"{name}_{self.robot}"
        self._publishers = self._ask_master()

    def _ask_master(self) -> dict[str, list[str]]:
        """rospy itself would wait for it for ever."""
        before, address = socket.getdefaulttimeout(), rosgraph.get_master_uri()
        socket.setdefaulttimeout(_PATIENCE)
        try:
            return dict(rosgraph.Master(f"/{self._name}").getSystemState()[0])
        except (OSError, ValueError, http.client.HTTPException, xmlrpc.client.Error) as error:
            raise UserError(f"no ROS master answers at {address} ({error}); check ROS_MASTER_URI") from None
        finally:
            socket.setdefaulttimeout(before)

    def other_publishers(self, topic: Topic) -> list[str]:
        """Before this node began."""
        return [each for each in self._publishers.get(self.path(topic.name), []) if each != f"/{self._name}"]

    def __enter__(self) -> Node:
        ends = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
        self._handlers = {each: signal.signal(each, self._on_signal) for each in ends}
        rospy.init_node(self._name, argv=[], disable_rosout=True, disable_rostime=True, disable_signals=True)
        rospy.on_shutdown(self._on_shutdown)
        return self

    def __exit__(self, *_: object) -> None:
        self.ending = self.ending or "the end"
        time.sleep(_FLUSH)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _on_signal(self, number: int, _: object) -> None:
        self.ending = signal.Signals(number).name

    def _on_shutdown(self) -> None:
        """rospy closes the topics when this returns."""
        if not self.ending:
            self.ending = "another node took its name, or asked it to end"
            time.sleep(_FLUSH)

    def path(self, name: str) -> str:
        return f"/{self.robot}/{name}"

    def parameters(self, name: str) -> dict[str, Any]:
        return rospy.get_param(self.path(name), {})

    def set_parameters(self, name: str, values: dict[str, Any]) -> None:
        rospy.set_param(self.path(name), values)

    def publisher(self, topic: Topic, latch: bool = False) -> Callable[..., None]:
        """It takes what `message` does, and never waits: for a slow listener, only the newest message is kept."""
        kind = _message_type(topic.kind, topic.definition)
        publisher = rospy.Publisher(self.path(topic.name), kind, tcp_nodelay=True, latch=latch, queue_size=1)

        def publish(stamp: float | None = None, **fields: Any) -> None:
            if not rospy.is_shutdown():
                publisher.publish(message(topic, stamp, **fields))

        return publish

    def subscribe(self, topic: Topic, callback: Callable[[Any], None]) -> None:
        """It is called in a thread of its own, for every message."""
        kind = _message_type(topic.kind, topic.definition)
        rospy.Subscriber(self.path(topic.name), kind, callback, buff_size=2**22, tcp_nodelay=True)
