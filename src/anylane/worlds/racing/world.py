"""The Racing world: a batch of cars, each on a circuit of its own."""

from collections.abc import Mapping

import numpy as np
from gymnasium import spaces

from anylane.common.compiled import Array
from anylane.common.errors import UserError, match_name
from anylane.randomization.settings import Layers
from anylane.worlds import RACE_STEPS
from anylane.worlds.base import World, named_labels
from anylane.worlds.racing import car, columns, race, track
from anylane.worlds.racing.parameters import PARAMETERS, VISUAL
from anylane.worlds.racing.picture import draw_circuit
from anylane.worlds.racing.render.canvas import SIDE
from anylane.worlds.racing.render.frames import Renderer
from anylane.worlds.spaces import check_actions, check_choices, checked_size

SIZE = (SIDE, SIDE)
_CHOICES, _LEAST = np.array(columns.CHOICES), np.array([-1, 0, 0], np.float32)
_ENDING_NAMES = np.array(race.ENDINGS, object)
_SEGMENTED = {
    **{parameter.name: 0 for parameter in VISUAL if parameter.limits[0] == 0},
    **dict.fromkeys(("road_red", "road_green", "road_blue"), 128),
}
_FIXED_LOOKS: dict[str, Mapping[str, float]] = {
    "canonical": {parameter.name: parameter.nominal for parameter in VISUAL},
    "segmented": _SEGMENTED,
}


class RacingWorld(World):
    parameters = PARAMETERS
    rate, action_words = car.RATE, "finite steer, gas and brake"
    usual_steps, time_out = RACE_STEPS, "out_of_time"
    steps_worth_a_thread = 64
    renderings = ("randomized", *_FIXED_LOOKS, "top_down")

    def __init__(
        self,
        num_envs: int = 1,
        *,
        randomization: Layers = "none",
        continuous: bool = True,
        observation: str = "randomized",
        size: tuple[int, int] = SIZE,
        episode_steps: int = RACE_STEPS,
    ) -> None:
        """The arguments are described in docs/racing.md."""
        super().__init__(num_envs, randomization, episode_steps)
        if continuous not in (True, False):
            raise UserError(f"continuous must be True or False, not {continuous!r}")
        self.size, self._is_continuous = checked_size(size), continuous
        self._observation = match_name(observation, (*self.renderings, "state"), "observation")
        self.action_space = spaces.Box(_LEAST, np.ones_like(_LEAST)) if continuous else spaces.Discrete(len(_CHOICES))
        self.observation_space = (
            spaces.Box(-np.inf, np.inf, (columns.LABELS,), np.float32)
            if self._observation == "state"
            else spaces.Box(0, 255, (*self.size, 3), np.uint8)
        )
        self.cars = np.zeros(num_envs, race.CAR)
        self.tracks = np.zeros((num_envs, track.MOST_TILES, track.COLUMNS), np.float32)
        self.labels = np.zeros((num_envs, columns.LABELS), np.float32)
        self._renderer = Renderer()

    def place(self, envs: Array, shares: Array) -> None:
        """Restart cars at a share of the way round their tracks, at their drawn start offset, angle and speed."""
        race.start_batch(envs, shares, self.sampler.records, self.cars, self.tracks, self.labels)

    def lay(self, env: int, points: Array) -> None:
        """Restart a car on another track, with a row of x, y and heading for each of its points."""
        x, y, heading = points.T
        self.tracks[env, : len(points), : track.KERB] = np.column_stack([x, y, np.cos(heading), np.sin(heading)])
        self.cars["tiles"][env] = len(points)
        self.place(np.array([env]), np.zeros(1))

    def observe(self, envs: Array) -> Array:
        if self._observation == "state":
            return self.labels.take(envs, axis=0)
        return self._draw(envs, self._observation, self.size)

    def terminated(self) -> Array:
        return self.cars["ending"] != race.RUNNING

    def succeeded(self) -> Array:
        return self.cars["ending"] == race.LAP

    def completion(self) -> Array:
        return self.cars["touched"] / self.cars["tiles"]

    def truth(self) -> dict[str, Array]:
        cars = self.cars
        return {
            **named_labels(self.labels, columns.NAMES[: columns.FIRST_POINT]),
            **{name: cars[name].copy() for name in ("x", "y", "heading", "tiles", "touched")},
            "is_on_road": cars["on_road"] != 0,
            "lap_finished": self.succeeded(),
            "ending": _ENDING_NAMES[cars["ending"]],
        }

    def fair_actions(self) -> Array:
        """Aim at a point that is further ahead at speed, and brake as the far track bends away."""
        speed, points = self.labels[:, columns.SPEED], self.truth()["lookahead"]
        bearings = np.arctan2(points[..., 1], points[..., 0])
        steer = 0.55 * np.where(speed > 45, bearings[:, 2], bearings[:, 1]) + 0.012 * self.labels[:, columns.TURN_RATE]
        excess = speed - np.maximum(80 - 70 * abs(bearings[:, -2:]).max(axis=1), 40)
        is_gripping = self.labels[:, columns.REAR_SPIN] - speed < 3.5 - 25 * abs(steer)
        actions = np.column_stack([steer, 0.8 * is_gripping * (excess < 0), np.clip(excess / 30, 0, 0.4)])
        return actions if self._is_continuous else abs(actions[:, None] * (4, 1, 2) - _CHOICES).sum(axis=2).argmin(1)

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"cars": self.cars, "tracks": self.tracks, "labels": self.labels}

    def _checked(self, actions: object) -> Array:
        if self._is_continuous:
            return np.maximum(check_actions(actions, self.num_envs, len(_LEAST)), _LEAST)
        return _CHOICES[check_choices(actions, self.num_envs, len(_CHOICES))]

    def _begin(self, envs: Array) -> None:
        self._share(1, race.generate_batch, envs, self.keys, self.cars, self.tracks)
        self.place(envs, np.zeros(len(envs)))

    def _advance(self, envs: Array, actions: Array) -> Array:
        self.sampler.draw_step("dynamics", envs, self.keys, self.steps)
        self._run(race.step_batch, envs, actions, self.steps, self.sampler.records, self.cars, self.tracks, self.labels)
        self.sampler.draw_step("visual", envs, self.keys, self.steps)
        return self.cars["reward"].copy()

    def _draw(self, envs: Array, rendering: str, size: tuple[int, int]) -> Array:
        self.require_reset()
        if rendering == "top_down":
            return np.stack([draw_circuit(self.cars[env], self.tracks[env], size) for env in envs])
        drawn = self.sampler.records
        if rendering in _FIXED_LOOKS:
            drawn = drawn.copy()
            for name, value in _FIXED_LOOKS[rendering].items():
                drawn[name] = value
        scene = drawn, self.cars, self.tracks, self.keys, self.steps
        return self._renderer.draw(envs, *scene, size, self.gpu, self.threads)
