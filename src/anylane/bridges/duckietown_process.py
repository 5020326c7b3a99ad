"""One official Duckietown simulator, in a worker.

Each needs its own process: two in one disturb each other's lighting, and importing it changes global logging.
"""

import dataclasses
import functools
import logging
import sys
from types import SimpleNamespace
from typing import Any, Generic
from unittest.mock import Mock

import numpy as np


def _import_simulator() -> Any:
    logging.disable(logging.CRITICAL)
    _leave_out_messages()
    from gym_duckietown import objmesh, simulator  # isort: skip  (geometry imports only after it)
    import geometry

    # It hands NumPy ragged lists and one-element arrays where numbers belong, which NumPy 2 refuses.
    def number(value: Any) -> float:
        return float(np.ravel(value)[0])

    make_twist, draw = geometry.se2_from_linear_angular, simulator.Randomizer.randomize

    def twist_of_numbers(linear: Any, angular: Any) -> Any:
        return make_twist(list(map(number, linear)), number(angular))

    def draw_numbers(self: Any, rng: Any) -> dict[str, Any]:
        drawn = draw(self, rng)
        for name in ("camera_height", "camera_angle", "camera_fov_y"):
            drawn[name] = number(drawn[name])
        return drawn

    geometry.se2_from_linear_angular, simulator.Randomizer.randomize = twist_of_numbers, draw_numbers
    simulator.get_texture_file = functools.cache(simulator.get_texture_file)  # or each reset searches the disk
    simulator.get_resource_path = _own_map_first(simulator.get_resource_path)
    objmesh.load_texture = _taking_lists(objmesh.load_texture)
    return simulator.Simulator


def _leave_out_messages() -> None:
    """Its libraries for the AI Driving Olympics' messages patch `typing` as Python forbids. It sends no message."""
    plain: Any = SimpleNamespace(dataclass=dataclasses.dataclass, Generic=Generic, debug_print=repr)
    sys.modules.update(zuper_typing=plain, zuper_ipce=Mock(), aido_schemas=Mock())


def _taking_lists(load_texture: Any) -> Any:
    """To segment an object, it hands its colour as a list to a function that is cached by its arguments."""
    return lambda path, **options: load_texture(
        path, **{name: tuple(value) if isinstance(value, list) else value for name, value in options.items()}
    )


def _own_map_first(find_resource: Any) -> Any:
    """It looks maps up by base name among its own, whatever path it is given."""
    return lambda name: name.removeprefix("@").removesuffix(".yaml") if name[0] == "@" else find_resource(name)


class Server:
    def open(self, map_path: str, size: tuple[int, int], visual: bool, dynamics: bool) -> None:
        self.simulator = _import_simulator()(
            f"@{map_path}",
            max_steps=sys.maxsize,
            camera_height=size[0],
            camera_width=size[1],
            domain_rand=visual,
            dynamics_rand=dynamics,
            seed=0,
        )

    def reset(self, seed: int, x: float, z: float, heading: float, segment: bool = False) -> Any:
        simulator, size = self.simulator, self.simulator.road_tile_size
        # A pose may lie just off the map, where there is no tile.
        column = min(max(int(x // size), 0), simulator.grid_width - 1)
        row = min(max(int(z // size), 0), simulator.grid_height - 1)
        simulator.user_tile_start = (column, row)
        simulator.start_pose = [[x - column * size, 0, z - row * size], heading]
        # A reset places the light relative to the last view drawn, so the first one only fixes that view.
        for _ in range(2):
            simulator.seed(seed)
            frame = simulator.reset(segment)
        return frame

    def step(self, left: float, right: float, segment: bool | None = False) -> tuple[Any, float, float, float, bool]:
        """Its own `step` without the reward, which nothing reads. With `segment` None, no frame is drawn either."""
        simulator = self.simulator
        simulator.update_physics(np.clip([left, right], -1, 1))
        frame, (x, _, z) = 0 if segment is None else simulator.render_obs(segment), simulator.cur_pos
        is_invalid = not simulator._valid_pose(simulator.cur_pos, simulator.cur_angle)
        return frame, float(x), float(z), float(simulator.cur_angle), is_invalid


_server = Server()


def serve(method: str, *arguments: Any) -> Any:
    import pyglet

    pyglet.options["debug_gl"] = False  # checking every call of OpenGL takes a quarter of a frame's time
    return getattr(_server, method)(*arguments)
