"""A stand-in for a CARLA server, on the real `carla.Map` and value types. It can block spawns, lag and get lost."""

import fnmatch
import itertools
import math
from types import SimpleNamespace

import carla
import numpy as np

_KINDS = {
    "vehicle.lincoln.mkz_2017": {"number_of_wheels": "4", "base_type": "car"},
    "vehicle.audi.a2": {"number_of_wheels": "4", "base_type": "car"},
    "vehicle.mitsubishi.fusorosa": {"number_of_wheels": "4", "base_type": "Bus"},
    "vehicle.vespa.zx125": {"number_of_wheels": "2", "base_type": "motorcycle"},
    "walker.pedestrian.0001": {},
    "controller.ai.walker": {},
    "sensor.other.collision": {},
    "sensor.lidar.ray_cast": {"channels": "32", "range": "10", "rotation_frequency": "10"},
    "sensor.camera.rgb": {"image_size_x": "800", "image_size_y": "600", "fov": "90"},
}


class Blueprint:
    def __init__(self, name):
        self.id, self.attributes = name, {"role_name": "", **_KINDS[name]}

    def has_attribute(self, name):
        return name in self.attributes

    def get_attribute(self, name):
        return SimpleNamespace(as_int=lambda: int(self.attributes[name]), as_str=lambda: self.attributes[name])

    def set_attribute(self, name, value):
        assert name in self.attributes
        assert isinstance(value, str)
        self.attributes[name] = value


def _copy(pose):
    place = pose.location
    return carla.Transform(carla.Location(place.x, place.y, place.z), carla.Rotation(yaw=pose.rotation.yaw))


class Actor:
    def __init__(self, server, blueprint, pose, parent):
        self.server, self.id, self.type_id, self.parent = server, next(server.ids), blueprint.id, parent
        self.attributes, self.pose, self.is_alive = dict(blueprint.attributes), _copy(pose), True
        self.speed = self.turn_rate = self.cruise = 0.0
        self.control, self.has_autopilot, self.listener = carla.VehicleControl(), False, None
        half = (2.45, 1.06) if blueprint.id.startswith("vehicle") else (0.2, 0.2)
        self.bounding_box = carla.BoundingBox(carla.Location(), carla.Vector3D(*half, 0.75))
        self.physics = {"mass": 1720.0, "torque": 540.0, "friction": 3.5, "lock": 70.0}

    def get_transform(self):
        return _copy(self.pose)

    def set_transform(self, pose):
        self.pose = _copy(pose)

    def get_velocity(self):
        return self.pose.get_forward_vector() * self.speed

    def get_angular_velocity(self):
        return carla.Vector3D(0, 0, self.turn_rate)

    def set_target_velocity(self, velocity):
        self.speed = velocity.length()

    def set_target_angular_velocity(self, velocity):
        self.turn_rate = velocity.z

    def set_simulate_physics(self, enabled):
        pass

    def apply_control(self, control):
        self.server.check()
        self.control = control

    def set_autopilot(self, enabled, port):
        assert port == self.server.manager_port
        self.has_autopilot = enabled

    def get_physics_control(self):
        own = self.physics
        wheels = [carla.WheelPhysicsControl(tire_friction=own["friction"], max_steer_angle=own["lock"])] * 4
        return carla.VehiclePhysicsControl(mass=own["mass"], torque_curve=[[3000, own["torque"]]], wheels=wheels)

    def apply_physics_control(self, physics):
        wheel = physics.wheels[0]
        values = physics.mass, physics.torque_curve[0].y, wheel.tire_friction, wheel.max_steer_angle
        self.physics = dict(zip(self.physics, values, strict=True))

    def listen(self, listener):
        self.listener = listener

    def start(self):
        self.listener = "walking"

    def stop(self):
        self.server.check()
        self.listener = None

    def go_to_location(self, place):
        pass

    def set_max_speed(self, speed):
        self.parent.speed = speed

    def advance(self, dt):
        if self.has_autopilot:
            self.speed = self.cruise
            if ahead := self.server.map.get_waypoint(self.pose.location).next(self.cruise * dt):
                self.pose = ahead[0].transform
            return
        if self.type_id.startswith("vehicle"):
            self.speed = max(
                self.speed + dt * (7.6 * self.control.throttle**2.4 - 10 * self.control.brake - 0.09 * self.speed), 0
            )
            self.turn_rate = math.degrees(
                self.speed * math.tan(self.control.steer * math.radians(self.physics["lock"])) / 2.87
            )
        place = self.pose.location + self.get_velocity() * dt
        self.pose = carla.Transform(
            carla.Location(place), carla.Rotation(yaw=self.pose.rotation.yaw + self.turn_rate * dt)
        )


class Server:
    """It is its own client, world and traffic manager."""

    def __init__(self, towns, town="Town02"):
        self.towns, self.ids, self.actors, self.frame = towns, itertools.count(1), {}, 0
        self.settings, self.weather = carla.WorldSettings(), carla.WeatherParameters.WetSunset
        self.manager_port = self.seed = self.address = self.timeout = self.lost_at = None
        self.is_manager_synchronous = False
        self.loads = self.spawns = self.blocked_spawns = self.sensor_lag = 0
        self.load_world(town)

    def connect(self, host, port):
        self.address, self.has_snapshot = (host, port), not self.settings.synchronous_mode
        return self

    def check(self):
        if self.lost_at is not None and self.frame >= self.lost_at:
            raise RuntimeError("time-out of 2000ms while waiting for the simulator")

    def set_timeout(self, seconds):
        self.timeout = seconds

    def get_world(self):
        self.check()
        return self

    def load_world(self, name):
        if not (file := self.towns / f"{name}.xodr").exists():
            raise RuntimeError("map not found")
        return self.generate_opendrive_world(file.read_text(), name)

    def generate_opendrive_world(self, text, name="OpenDriveMap"):
        self.map, self.loads, self.actors = carla.Map(f"Carla/Maps/{name}", text), self.loads + 1, {}
        return self

    def get_map(self):
        return self.map

    def get_settings(self):
        names = ("synchronous_mode", "no_rendering_mode", "fixed_delta_seconds")
        return carla.WorldSettings(*(getattr(self.settings, name) or 0 for name in names))

    def apply_settings(self, settings):
        self.check()
        assert (settings.fixed_delta_seconds or 0) <= settings.max_substeps * settings.max_substep_delta_time
        self.settings = settings

    def get_weather(self):
        return self.weather

    def set_weather(self, weather):
        self.weather = weather

    def get_trafficmanager(self, port):
        self.manager_port = port
        return self

    def get_port(self):
        return self.manager_port

    def shut_down(self):
        self.manager_port = None

    def set_synchronous_mode(self, mode):
        self.is_manager_synchronous = mode

    def set_random_device_seed(self, seed):
        self.seed = seed

    def set_pedestrians_seed(self, seed):
        pass

    def set_desired_speed(self, actor, km_h):
        actor.cruise = km_h / 3.6

    def get_random_location_from_navigation(self):
        return carla.Location(-50.0 - self.spawns, 0, 0)

    def get_blueprint_library(self):
        return SimpleNamespace(
            find=Blueprint, filter=lambda pattern: list(map(Blueprint, fnmatch.filter(_KINDS, pattern)))
        )

    def get_actors(self):
        return list(self.actors.values()) * self.has_snapshot

    def try_spawn_actor(self, blueprint, pose, attach_to=None):
        self.spawns += 1
        if self.blocked_spawns and attach_to is None:
            self.blocked_spawns -= 1
            return None
        actor = Actor(self, blueprint, pose, attach_to)
        return self.actors.setdefault(actor.id, actor)

    spawn_actor = try_spawn_actor

    def apply_batch_sync(self, commands):
        self.check()
        for command in commands:
            if actor := self.actors.pop(command.actor_id, None):
                actor.is_alive, self.was_listening = False, self.was_listening or bool(actor.listener)

    was_listening = False

    def get_snapshot(self):
        return SimpleNamespace(find=self.actors.get)

    def tick(self, seconds=10.0):
        self.check()
        assert self.settings.synchronous_mode
        assert self.is_manager_synchronous
        self.frame, self.has_snapshot = self.frame + 1, True
        for actor in self.actors.values():
            if not actor.parent:
                actor.advance(self.settings.fixed_delta_seconds)
        for sensor in self.actors.values():
            if callable(sensor.listener):
                self._sense(sensor)
        return self.frame

    def _sense(self, sensor):
        """A camera's pixels spell its frame number, and older frames come first."""
        if "collision" in sensor.type_id:
            place = sensor.parent.pose.location
            others = (each for each in self.actors.values() if not each.parent and each is not sensor.parent)
            if any(each.pose.location.distance(place) < 2.5 for each in others):
                sensor.listener(SimpleNamespace(frame=self.frame))
            return
        for frame in range(self.frame - 2, self.frame + 1 - self.sensor_lag):
            if "lidar" in sensor.type_id:
                data = np.array([(10.1, 4.1, -2.1, 1), (5.1, -2.1, -1, 1)], np.float32)
                sensor.listener(SimpleNamespace(frame=frame, raw_data=data.tobytes()))
            else:
                height, width = (int(sensor.attributes[f"image_size_{axis}"]) for axis in "yx")
                pixels = np.tile(np.array([1, 2, frame % 256, 255], np.uint8), height * width)
                sensor.listener(SimpleNamespace(frame=frame, height=height, width=width, raw_data=pixels.tobytes()))
