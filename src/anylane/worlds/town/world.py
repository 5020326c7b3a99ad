"""The Town world: a batch of cars, each in traffic of its own."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from anylane.common.capacity import check_fits
from anylane.common.compiled import Array
from anylane.common.errors import UserError, within
from anylane.common.files import NameOrPath
from anylane.randomization.settings import Layers
from anylane.worlds import TOWN_STEPS
from anylane.worlds.base import World, named_labels
from anylane.worlds.spaces import check_actions, check_choices, checked_size
from anylane.worlds.town import columns, episode, lidar, route
from anylane.worlds.town.actors import BOX, VEHICLE, WALKER
from anylane.worlds.town.car import pursuing_steer
from anylane.worlds.town.parameters import DENSITY, MOST_DENSITY, PARAMETERS
from anylane.worlds.town.picture import draw_town
from anylane.worlds.town.render.frames import draw_birdeye
from anylane.worlds.town.render.scene import Scene
from anylane.worlds.town.roads.network import on_lane
from anylane.worlds.town.roads.sources import Town, load_town
from anylane.worlds.town.settings import TownSettings

_CHOICES, _ENDING_NAMES = np.array(columns.CHOICES), np.array(episode.ENDINGS, object)


class TownWorld(World):
    parameters = PARAMETERS
    rate, usual_steps, action_words = 10, TOWN_STEPS, "a finite acceleration and steer"
    renderings: tuple[str, ...] = ("birdeye", "lidar", "top_down")  # type: ignore[misc]
    more_options = tuple(TownSettings.model_fields)
    steps_worth_a_thread = 16

    def __init__(
        self,
        num_envs: int = 1,
        *,
        randomization: Layers = "none",
        town: NameOrPath | Town | None = None,
        town_seed: int = 0,
        size: tuple[int, int] | None = None,
        episode_steps: int = TOWN_STEPS,
        **options: Any,
    ) -> None:
        """The arguments are described in docs/town.md."""
        with within("options"):
            self.settings = own = TownSettings(**options)
        self.town = town if isinstance(town, Town) else load_town(town, town_seed)
        super().__init__(num_envs, randomization, episode_steps)
        self.size = (own.resolution,) * 2 if size is None else checked_size(size)
        self._limits = np.array([own.most_acceleration, own.most_steer])
        limits, image = self._limits.astype(np.float32), spaces.Box(0, 255, (*self.size, 3), np.uint8)
        self.action_space = spaces.Box(-limits, limits) if own.continuous else spaces.Discrete(len(_CHOICES))
        state = spaces.Box(-np.inf, np.inf, (columns.STATE,), np.float32)
        self.observation_space = spaces.Dict({**dict.fromkeys(self._images(), image), "state": state})

        network, vehicles = self.town.network, 1 + min(MOST_DENSITY * own.vehicles, len(self.town.network.slots))
        shape = (num_envs, own.past_steps, own.walkers + vehicles)
        check_fits(2 * math.prod(shape) * VEHICLE.itemsize, f"{num_envs:,} towns", "lower num_envs or vehicles")
        self.cars, self.boxes = np.zeros(num_envs, episode.CAR), np.zeros(shape, BOX)
        self.vehicles, self.walkers = np.zeros((num_envs, vehicles), VEHICLE), np.zeros((num_envs, own.walkers), WALKER)
        self.routes = np.zeros((num_envs, own.waypoints, route.COLUMNS), np.float32)
        self.labels = np.zeros((num_envs, columns.LABELS), np.float32)
        self._lists = np.zeros((num_envs, len(network.lanes), 3), np.int16)
        self._rules = episode.Rules(own.dt, own.desired_speed, own.vehicles, self.town.room, *self._task())

    def randomize(self, randomization: Layers, *sampling: Any, **options: Any) -> None:
        super().randomize(randomization, *sampling, **options)
        if (fewest := round(self.randomization.span(DENSITY)[0] * self.settings.vehicles)) > self.town.room:
            most = math.floor(1000 * self.town.room / self.settings.vehicles) / 1000
            raise UserError(
                f"{self.town.name} has room for {self.town.room} vehicles, not {fewest}; "
                f"add traffic_density={most:g} to the randomization"
            )

    def place(self, lanes: Array, alongs: Array) -> None:
        """Restart every car on a lane of the network, at its drawn start offset and angle, and without traffic."""
        episode.place_batch(self.all, lanes, alongs, *self._state())
        self.referee(self.all, np.zeros(self.num_envs, bool))

    def referee(self, envs: Array, collided: Array) -> None:
        """After something else has moved the cars and boxes."""
        episode.referee_batch(envs, collided, *self._state())

    def observe(self, envs: Array) -> dict[str, Array]:
        images = {name: self._draw(envs, name, self.size) for name in self._images()}
        return images | {"state": self.labels[envs, : columns.STATE]}

    def render(self, envs: Array, rendering: str, size: tuple[int, int] | None = None, top: int = 0) -> Array:
        """`randomized` is the bird's-eye view too, since nothing in it varies."""
        return super().render(envs, self.renderings[0] if rendering == "randomized" else rendering, size, top)

    def terminated(self) -> Array:
        return self.cars["ending"] != episode.RUNNING

    def succeeded(self) -> Array:
        return (self.cars["ending"] == episode.RUNNING) | (self.cars["ending"] == episode.ARRIVED)

    def completion(self) -> Array:
        return np.where(self.cars["ending"] == episode.ARRIVED, 1, super().completion())

    def truth(self) -> dict[str, Array]:
        cars = self.cars
        return {
            **named_labels(self.labels, columns.NAMES),
            **{name: cars[name].copy() for name in ("x", "y", "heading")},
            "vehicles": cars["vehicles"] - 1,
            "ending": _ENDING_NAMES[cars["ending"]],
        }

    def fair_actions(self, speed: float | None = None) -> Array:
        """Pure pursuit, under the rules of the road. With a `speed`, it keeps that and ignores them."""
        labels = self.labels
        steer = pursuing_steer(labels[:, columns.PURSUED], labels[:, columns.PURSUED + 1])
        excess = labels[:, columns.SPEED] - (labels[:, columns.SAFE_SPEED] if speed is None else speed)
        push = 0.1 * labels[:, columns.SPEED] - np.where(excess > 0, 10, 4) * excess
        actions = np.column_stack([np.where(push > 0, 3 * (abs(push) / 7.6) ** (1 / 2.4), 0.8 * push), steer])
        actions = actions.clip(-self._limits, self._limits)
        return (
            actions if self.settings.continuous else (abs(actions[:, None] - _CHOICES) / columns.USUAL).sum(2).argmin(1)
        )

    def arrays(self) -> dict[str, Array]:
        own = ("cars", "vehicles", "walkers", "boxes", "routes", "labels", "_lists")
        return super().arrays() | {name.lstrip("_"): getattr(self, name) for name in own}

    def scene(self) -> Scene:
        own = self.settings
        view = own.walkers, own.view_range, own.behind, own.show_route
        return Scene(self.town.ground, self.cars, self.boxes, self.routes, *view)

    def _images(self) -> list[str]:
        return ["birdeye", *["lidar"] * self.settings.lidar]

    def _task(self) -> tuple[Array, int, float]:
        """Goals, and the lane and place of the start."""
        if self.settings.task == "random":
            return np.zeros((0, 2)), -1, 0.0
        if not len(places := self.town.roundabout):
            raise UserError(f"the roundabout task is for Town03 and generated towns, not {self.town.name}")
        points, lanes = self.town.network.points, self.town.network.lanes
        nearest = np.hypot(points["x"] - places[0, 0], points["y"] - places[0, 1]).argmin()
        lane, along = on_lane(lanes, nearest)
        return places[1:].copy(), int(lane), float(along)

    def _state(self) -> tuple[Any, ...]:
        own = self.cars, self.vehicles, self.walkers, self.boxes, self.routes, self.labels, self._lists
        return self.town.network, self._rules, episode.Batch(self.keys, self.steps, self.sampler.records, *own)

    def _checked(self, actions: object) -> Array:
        if self.settings.continuous:
            return check_actions(actions, self.num_envs, 2, self._limits)
        return _CHOICES[check_choices(actions, self.num_envs, len(_CHOICES))]

    def _begin(self, envs: Array) -> None:
        self._share(4, episode.begin_batch, envs, *self._state())
        self.boxes[envs, 1:] = self.boxes[envs, :1]

    def _advance(self, envs: Array, actions: Array) -> Array:
        self.sampler.draw_step("dynamics", envs, self.keys, self.steps)
        if self.settings.past_steps > 1:
            self.boxes[envs, 1:] = self.boxes[envs, :-1]
        self._move(envs, actions)
        return self.cars["reward"].copy()

    def _move(self, envs: Array, actions: Array) -> None:
        self._run(episode.step_batch, envs, actions, *self._state())

    def _scan(self, env: int) -> Array:
        return lidar.scan(self.scene(), env)

    def _draw(self, envs: Array, rendering: str, size: tuple[int, int]) -> Array:
        self.require_reset()
        if rendering == "birdeye":
            return draw_birdeye(envs, self.scene(), size, self.gpu, self.threads)
        if rendering == "lidar":
            return np.stack([lidar.picture(self.scene(), env, self._scan(env), size) for env in envs])
        traffic = (self.boxes[env, 0, self.settings.walkers :][: self.cars["vehicles"][env]] for env in envs)
        return np.stack(
            [draw_town(self.town.ground, *each, size) for each in zip(traffic, self.routes[envs], strict=True)]
        )
