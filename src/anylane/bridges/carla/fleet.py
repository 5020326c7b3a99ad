"""The actors on a server. They are spawned once and then moved, since servers leak memory with each new one."""

import math
import random
from typing import Any, cast

import carla

from anylane.bridges.carla.session import ROLE, Session
from anylane.common.compiled import Array, Record

_DROP, _PARKED_DEPTH = 0.3, -200.0  # m above the road; below it, for those that an episode does not need
_WALKER_TRIES, _WALKING_SPEED = 5, 1.4


class Fleet:
    def __init__(self, session: Session, ego_filter: str, ego_tries: int) -> None:
        self._session, self._world, self._ego_tries = session, session.world, ego_tries
        library = self._world.get_blueprint_library()
        if not (egos := sorted(library.filter(ego_filter), key=lambda each: each.id)):
            raise RuntimeError(f"it has no vehicle that matches {ego_filter!r}")
        self._ego_kind = egos[0]
        cars = (each for each in library.filter("vehicle.*") if each.get_attribute("number_of_wheels").as_int() == 4)
        self._kinds = sorted((each for each in cars if _is_car(each)), key=lambda each: each.id)
        self.ego: carla.Vehicle | None = None
        self.traffic: list[carla.Vehicle] = []
        """Those of this episode."""
        self.walkers: list[carla.Actor] = []
        self._pool: list[carla.Vehicle] = []

    def line_up(self, boxes: Array, cruise_speeds: Array, seed: int) -> None:
        """The first box is the ego's. A place for another that the server finds blocked stays empty."""
        manager, port = self._session.manager, self._session.manager.get_port()
        self._pool = [each for each in self._pool if each.is_alive]
        self.traffic = self._pool[: len(boxes) - 1]
        for number, vehicle in enumerate(self._pool):
            vehicle.set_autopilot(False, port)  # which makes the manager forget its route
            is_needed = number < len(self.traffic)
            vehicle.set_simulate_physics(is_needed)
            parked = carla.Transform(carla.Location(10.0 * number, 0, _PARKED_DEPTH))
            _stand(vehicle, _transform(boxes[number + 1]) if is_needed else parked)
        if self.ego:
            _stand(self.ego, _transform(boxes[0]))
        self._world.tick()
        self.ego = self.ego or self._spawn_ego(boxes[0])
        for number in range(len(self.traffic), len(boxes) - 1):
            kind = self._kinds[number % len(self._kinds)]
            if actor := self._try(kind, _transform(boxes[number + 1])):
                self.traffic.append(cast(carla.Vehicle, actor))
                self._pool.append(self.traffic[-1])
        manager.set_random_device_seed(seed)
        for vehicle, speed in zip(self.traffic, cruise_speeds[1:].tolist(), strict=False):
            vehicle.set_autopilot(True, port)
            manager.set_desired_speed(vehicle, 3.6 * speed)

    def add_walkers(self, count: int, seed: int) -> None:
        """Up to that many. They walk on from one episode into the next."""
        world, library = self._world, self._world.get_blueprint_library()
        world.set_pedestrians_seed(seed)
        kinds, chance = sorted(library.filter("walker.pedestrian.*"), key=lambda each: each.id), random.Random(seed)
        for _ in range(_WALKER_TRIES * count):
            place = world.get_random_location_from_navigation() if len(self.walkers) < count else None
            if place and (walker := self._try(chance.choice(kinds), carla.Transform(place))):
                self.walkers.append(walker)
        world.tick()
        for walker in self.walkers:
            mind = cast(
                carla.WalkerAIController, self._try(library.find("controller.ai.walker"), carla.Transform(), walker)
            )
            if mind:
                mind.start()
                self._session.at_close(mind.stop)
                mind.go_to_location(world.get_random_location_from_navigation())
                mind.set_max_speed(_WALKING_SPEED)

    def tune_ego(self, p: Record) -> None:
        """Always from its first values, so that no factor compounds."""
        assert self.ego
        physics: Any = self.ego.get_physics_control()  # the stubs wrongly call its fields read-only
        mass, torques, wheels = self._nominal
        physics.mass = mass * float(p["mass"])
        physics.torque_curve = [carla.Vector2D(rpm, torque * float(p["power"])) for rpm, torque in torques]
        changed = physics.wheels
        for wheel, (friction, lock) in zip(changed, wheels, strict=True):
            wheel.tire_friction, wheel.max_steer_angle = friction * float(p["grip"]), lock * float(p["steering_ratio"])
        physics.wheels = changed
        self.ego.apply_physics_control(physics)

    def _spawn_ego(self, box: Record) -> carla.Vehicle:
        for attempt in range(self._ego_tries):
            if actor := self._try(self._ego_kind, _transform(box, 0.1 * (attempt % 10))):
                physics = (ego := cast(carla.Vehicle, actor)).get_physics_control()
                wheels = [(each.tire_friction, each.max_steer_angle) for each in physics.wheels]
                self._nominal = physics.mass, [(each.x, each.y) for each in physics.torque_curve], wheels
                return ego
            self._world.tick()
        raise RuntimeError(f"the ego's start was blocked {self._ego_tries} times")

    def _try(
        self, kind: carla.ActorBlueprint, place: carla.Transform, parent: carla.Actor | None = None
    ) -> carla.Actor | None:
        kind.set_attribute("role_name", ROLE)
        spawn = self._world.try_spawn_actor
        if actor := spawn(kind, place, parent) if parent else spawn(kind, place):
            self._session.spawned.insert(0, actor.id)
        return actor


def _is_car(kind: carla.ActorBlueprint) -> bool:
    """A bus or a lorry would not fit its slot."""
    return not kind.has_attribute("base_type") or kind.get_attribute("base_type").as_str().lower() == "car"


def _transform(box: Record, lift: float = 0) -> carla.Transform:
    x, y, z, cos, sin = (float(box[name]) for name in ("x", "y", "z", "cos", "sin"))
    return carla.Transform(
        carla.Location(x, -y, z + _DROP + lift), carla.Rotation(yaw=-math.degrees(math.atan2(sin, cos)))
    )


def _stand(vehicle: carla.Vehicle, place: carla.Transform) -> None:
    vehicle.apply_control(carla.VehicleControl())
    vehicle.set_transform(place)
    vehicle.set_target_velocity(carla.Vector3D())
    vehicle.set_target_angular_velocity(carla.Vector3D())
