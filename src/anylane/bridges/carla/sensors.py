"""The ego's sensors, with each reading matched to its tick."""

import queue
from collections import deque
from typing import Any, cast

import carla
import numpy as np

from anylane.bridges.carla.session import ROLE, Session
from anylane.common.compiled import Array
from anylane.worlds.town import lidar

_CAMERA_PLACE, _FIELD_OF_VIEW = (0.8, 0, 1.7), 110


class Sensors:
    def __init__(self, session: Session, ego: carla.Actor, dt: float, size: tuple[int, int], images: list[str]) -> None:
        self._session, self._ego, self._collisions = session, ego, deque[int]()
        self._queues = {name: queue.SimpleQueue[Any]() for name in images if name != "birdeye"}
        self.readings: dict[str, Array] = {}
        self._attach("other.collision", (0, 0, 0), {}, lambda event: self._collisions.append(event.frame))
        if "lidar" in images:
            beams = {"channels": lidar.CHANNELS, "range": lidar.RANGE, "rotation_frequency": 1 / dt}
            self._attach("lidar.ray_cast", (0, 0, lidar.MOUNT), beams, self._queues["lidar"].put)
        if "camera" in images:
            lens = {"image_size_y": size[0], "image_size_x": size[1], "fov": _FIELD_OF_VIEW}
            self._attach("camera.rgb", _CAMERA_PLACE, lens, self._queues["camera"].put)

    def read(self, frame: int) -> None:
        if "lidar" in self._queues:  # forward, right, up and intensity
            points = np.frombuffer(self._take("lidar", frame).raw_data, np.float32).reshape(-1, 4)
            self.readings["lidar"] = points[:, :3] + np.array([0, 0, lidar.MOUNT], np.float32)
        if "camera" in self._queues:  # blue, green, red and alpha
            image = self._take("camera", frame)
            pixels = np.frombuffer(image.raw_data, np.uint8).reshape(image.height, image.width, 4)
            self.readings["camera"] = pixels[..., 2::-1].copy()

    def has_collided(self, after_frame: int) -> bool:
        """The server says nothing of a tick without a collision, so one that is reported late counts a step late."""
        frames = [self._collisions.popleft() for _ in range(len(self._collisions))]
        return any(frame > after_frame for frame in frames)

    def _take(self, name: str, frame: int) -> Any:
        try:
            while (data := self._queues[name].get(timeout=self._session.server.timeout)).frame < frame:
                pass
        except queue.Empty:
            raise RuntimeError(f"the {name} sent nothing for frame {frame}") from None
        if data.frame > frame:
            raise RuntimeError(f"the {name} skipped frame {frame}; is another client ticking this server?")
        return data

    def _attach(self, kind: str, place: tuple[float, ...], attributes: dict[str, Any], listener: Any) -> None:
        world = self._session.world
        blueprint = world.get_blueprint_library().find(f"sensor.{kind}")
        for name, value in (attributes | {"role_name": ROLE}).items():
            blueprint.set_attribute(name, str(value))
        mount = carla.Transform(carla.Location(*place))
        sensor = cast(carla.Sensor, world.spawn_actor(blueprint, mount, attach_to=self._ego))
        self._session.spawned.insert(0, sensor.id)
        sensor.listen(listener)
        self._session.at_close(sensor.stop)
