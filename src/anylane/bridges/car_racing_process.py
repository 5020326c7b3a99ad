"""Gymnasium's CarRacing-v3, in a worker."""

import functools
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Report(NamedTuple):
    frame: Array
    body: dict[str, Any]
    """Fields of one of our cars."""
    touched: list[bool]
    lap_finished: bool | None
    """None until the episode has come to an end of its own."""


@functools.cache
def _env() -> Any:
    """Its own randomization is off, since that draws colours before the track, and so changes a seed's track."""
    return gym.make("CarRacing-v3").unwrapped


def _report(frame: Array, reward: float = 0, lap_finished: bool | None = None) -> Report:
    env = _env()
    hull, wheels = env.car.hull, env.car.wheels
    body = {
        **dict(zip(("x", "y", "east_speed", "north_speed"), (*hull.position, *hull.linearVelocity), strict=True)),
        **{"heading": hull.angle, "turn_rate": hull.angularVelocity, "wheel_angle": wheels[0].joint.angle},
        **{"gas": wheels[2].gas, "spins": [wheel.omega for wheel in wheels]},
        "on_road": sum(bool(wheel.tiles) << place for place, wheel in enumerate(wheels)),
        **{"time": env.t, "tally": env.reward, "reward": reward, "touched": env.tile_visited_count},
    }
    return Report(frame, body, [tile.road_visited for tile in env.road], lap_finished)


def reset(seed: int, colours: Array | None = None) -> tuple[Array, Report]:
    """`colours` are of the road, the grass and its squares. Also returns x, y and heading of the track's points."""
    env = _env()
    if colours is not None:
        env.road_color, env.bg_color, env.grass_color = colours
    frame = env.reset(seed=seed)[0]
    return np.array(env.track)[:, [2, 3, 1]], _report(frame)


def step(action: Array) -> Report:
    frame, reward, _, _, info = _env().step(action)
    return _report(frame, reward, info.get("lap_finished"))


def draw(car: dict[str, Any], touched: Array, colours: Array) -> Array:
    """One of our cars, on the track of the last reset. It needs another reset before it can drive."""
    env, cos, sin = _env(), np.cos(car["heading"]), np.sin(car["heading"])
    hull, (road, env.bg_color, env.grass_color) = env.car.hull, colours
    hull.position, hull.angle = (car["x"], car["y"]), car["heading"]
    hull.linearVelocity, hull.angularVelocity = (car["east_speed"], car["north_speed"]), car["turn_rate"]
    for place, wheel in enumerate(env.car.wheels):
        right, forward = wheel.joint.GetLocalAnchorA()
        wheel.position = car["x"] + right * cos - forward * sin, car["y"] + right * sin + forward * cos
        wheel.angle, wheel.omega = car["heading"] + car["wheel_angle"] * (place < 2), car["spins"][place]
    for number, tile in enumerate(env.road):
        tile.color[:] = road + 2.55 * (number % 3) * (not touched[number])
    env.t, env.reward = car["time"], car["tally"]
    return env._render("state_pixels")
