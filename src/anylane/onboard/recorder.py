"""Writes a ROS 1 bag in a thread of its own, so that a slow disk never holds the driver up."""

from __future__ import annotations

import json
import queue
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

import rosbag

from . import topics
from .ros import Node, message, ros_time
from .wheels import Kinematics

_MOST_WAITING = 1000  # messages: about 6 s, and 15 MB


class Recorder:
    def __init__(self, path: Path, node: Node, has_camera: bool) -> None:
        self.trouble = ""
        self._node, self._bag, self._is_open = node, rosbag.Bag(str(path), "w"), True
        self._waiting: queue.Queue[tuple[str, Any, Any] | None] = queue.Queue()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()
        for topic in (*[topics.CAMERA] * has_camera, topics.WHEELS, topics.EXECUTED, *topics.TICKS):
            node.subscribe(topic, partial(self._add, topic))

    def note(self, kinematics: Kinematics) -> None:
        self._add(topics.SETTINGS, message(topics.SETTINGS, data=json.dumps(kinematics._asdict())))

    def _add(self, topic: topics.Topic, content: Any) -> None:
        if self._waiting.qsize() > _MOST_WAITING:
            self.trouble = self.trouble or "the disk is too slow for the bag"
        elif self._is_open:
            self._waiting.put((self._node.path(topic.name), content, ros_time(time.time())))

    def _write(self) -> None:
        try:
            with self._bag:
                for entry in iter(self._waiting.get, None):
                    self._bag.write(*entry)
        except Exception as error:  # whatever it is, the drive must hear of it
            self.trouble = f"the bag cannot be written: {error}"

    def close(self) -> None:
        self._is_open = False
        self._waiting.put(None)
        self._writer.join()
