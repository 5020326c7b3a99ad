"""The world itself. It loads CARLA's library only when one is made."""

import math
import weakref
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from scipy.spatial import KDTree

from anylane.bridges import BRIDGES, Server
from anylane.bridges.carla.parameters import PARAMETERS, UNVARIED_WEATHER, WEATHER
from anylane.common.compiled import Array
from anylane.common.errors import UserError, check_range, within
from anylane.common.files import NameOrPath
from anylane.common.resize import area_resize
from anylane.randomization.settings import Layers, Randomization
from anylane.worlds.town import car
from anylane.worlds.town.roads.network import on_lane
from anylane.worlds.town.settings import TownSettings
from anylane.worlds.town.world import TownWorld

if TYPE_CHECKING:
    from anylane.bridges.carla.sensors import Sensors

USUAL_TOWN = "Town03"
_SETTLING_TICKS, _NOWHERE = 5, 1e6
_HEADING_WEIGHT = 3.0  # m that a lane may be further off, if it leads the right way


def check_official(ranges: Randomization) -> None:
    if "steering_lag" in ranges.changes():
        raise UserError("CARLA's steering has no lag to set, so steering_lag cannot be")
    BRIDGES["town"].require()


class CarlaWorld(TownWorld):
    parameters, is_in_arrays = PARAMETERS, False
    more_options = (*TownWorld.more_options, *Server.model_fields, "size")

    def __init__(
        self,
        num_envs: int = 1,
        *,
        randomization: Layers = "none",
        town: NameOrPath | None = None,
        camera: bool = False,
        ego_filter: str = "vehicle.lincoln.mkz_2017",
        ego_tries: int = 200,
        **options: Any,
    ) -> None:
        """The arguments are described in docs/carla.md."""
        if num_envs != 1:
            raise UserError("a CARLA server holds one environment; for more, start more servers")
        check_range("ego_tries", ego_tries, 1, 10_000)
        layers = randomization.written() if isinstance(randomization, Randomization) else randomization
        check_official(ranges := Randomization(PARAMETERS).overlay(layers).simplified())
        with within("options"):
            server = Server(**{name: options.pop(name) for name in Server.model_fields.keys() & options.keys()})
            dt = TownSettings(**{name: options[name] for name in TownSettings.model_fields.keys() & options.keys()}).dt
        from anylane.bridges.carla import fleet, session

        self._has_camera, self._sensors = camera, cast("Sensors | None", None)
        self._session = session.Session(server, town or USUAL_TOWN, dt, camera)
        self._close = weakref.finalize(self, self._session.close)
        try:
            super().__init__(1, randomization=ranges, town=self._session.town, **options)
            with self._session.guarded():
                self._fleet = fleet.Fleet(self._session, ego_filter, ego_tries)
        except BaseException:
            self.close()
            raise
        self.renderings = ("birdeye", *self._images()[1:], "top_down")
        points = self.town.network.points
        self._points = KDTree(_places(points))

    def close(self) -> None:
        self._close()

    def _images(self) -> list[str]:
        return super()._images() + ["camera"] * self._has_camera

    def _begin(self, envs: Array) -> None:
        import carla

        from anylane.bridges.carla.sensors import Sensors

        super()._begin(envs)
        session, fleet, own, p = self._session, self._fleet, self.settings, self.sampler.records[0]
        count, seed = self.cars["vehicles"][0], int(self.keys[0]) % 2**31
        with session.guarded():
            drawn = {parameter.name: float(p[parameter.name]) for parameter in WEATHER}
            session.world.set_weather(carla.WeatherParameters(**UNVARIED_WEATHER, **drawn))
            fleet.line_up(self.boxes[0, 0, own.walkers :][:count], self.vehicles["cruise"][0, :count], seed)
            fleet.tune_ego(p)
            assert fleet.ego
            if not self._sensors:
                fleet.add_walkers(own.walkers, seed)
                self._sensors = Sensors(session, fleet.ego, own.dt, self.size, self._images())
            for _ in range(_SETTLING_TICKS):
                self._first_frame = self._tick()
        self.referee(envs, np.zeros(1, bool))
        self.boxes[envs, 1:] = self.boxes[envs, :1]

    def _move(self, envs: Array, actions: Array) -> None:
        if not len(envs):
            return
        import carla

        ego, p, step = self.cars.view(np.recarray)[0], self.sampler.records[0], self.steps[0]
        car.command(ego, p, step, *actions[0])
        throttle, brake, steer = map(float, car.in_force(ego, p, step + 0.5, self.settings.dt))
        assert self._fleet.ego
        assert self._sensors
        with self._session.guarded():
            self._fleet.ego.apply_control(carla.VehicleControl(throttle=throttle, steer=-steer, brake=brake))
            self._tick()
        self.referee(envs, np.array([self._sensors.has_collided(self._first_frame)]))

    def _tick(self) -> int:
        """And copy what the server then holds."""
        world, fleet, first = self._session.world, self._fleet, self.settings.walkers
        assert self._sensors
        assert fleet.ego
        self._sensors.read(frame := world.tick(self._session.server.timeout))
        snapshot = world.get_snapshot()
        if not (ego := snapshot.find(fleet.ego.id)):
            raise RuntimeError("the ego has been destroyed")
        boxes, speeds = self.boxes[0, 0], np.zeros(len(self.boxes[0, 0]))
        boxes["x"] = _NOWHERE
        for index, actor in [*enumerate(fleet.walkers), *enumerate([fleet.ego, *fleet.traffic], first)]:
            if state := snapshot.find(actor.id):
                pose, half = state.get_transform(), actor.bounding_box.extent
                place, heading = pose.location, -math.radians(pose.rotation.yaw)
                boxes[index] = (place.x, -place.y, place.z, math.cos(heading), math.sin(heading), half.x, half.y, -1)
                speeds[index] = math.hypot(state.get_velocity().x, state.get_velocity().y)
        self.cars["vehicles"], velocity = 1 + len(fleet.traffic), ego.get_velocity()
        body = {
            "x": boxes["x"][first],
            "y": boxes["y"][first],
            "heading": -math.radians(ego.get_transform().rotation.yaw),
        }
        body |= {"east_speed": velocity.x, "north_speed": -velocity.y, "speed": speeds[first]}
        for name, value in (body | {"turn_rate": -math.radians(ego.get_angular_velocity().z)}).items():
            self.cars[name] = value
        others = slice(first + 1, first + 1 + len(fleet.traffic))
        self._locate(boxes[others], self.vehicles[0, 1 : 1 + len(fleet.traffic)], speeds[others])
        return frame

    def _locate(self, boxes: Array, vehicles: Array, speeds: Array) -> None:
        """On our lanes, for the state's last number and for the safe speed."""
        points, lanes = self.town.network.points, self.town.network.lanes
        nearest = self._points.query(_places(boxes))[1]
        own, vehicles["along"] = on_lane(lanes, nearest)
        is_in_passage = lanes["junction"][own] >= 0
        boxes["source"], vehicles["lane"], vehicles["speed"] = points["source"][nearest], own, speeds
        vehicles["passage"], vehicles["ticket"] = np.where(is_in_passage, own, lanes["usual_next"][own]), is_in_passage

    def _scan(self, env: int) -> Array:
        assert self._sensors
        return self._sensors.readings["lidar"]

    def _draw(self, envs: Array, rendering: str, size: tuple[int, int]) -> Array:
        if rendering != "camera":
            return super()._draw(envs, rendering, size)
        self.require_reset()
        assert self._sensors
        return area_resize(self._sensors.readings["camera"], size)[None].copy()


def _places(rows: Array) -> Array:
    return np.column_stack(
        [rows["x"], rows["y"], rows["z"], _HEADING_WEIGHT * rows["cos"], _HEADING_WEIGHT * rows["sin"]]
    )
