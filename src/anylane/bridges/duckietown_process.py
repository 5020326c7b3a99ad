"""One official Duckietown simulator, served over standard input and output.

Each needs its own process: two in one disturb each other's lighting, and importing it changes global logging.
"""

import functools
import logging
import os
import pickle
import sys
from typing import Any

import numpy as np


def _import_simulator() -> Any:
    logging.disable(logging.CRITICAL)
    from gym_duckietown import simulator  # isort: skip  (geometry imports only after it)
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
    return simulator.Simulator


def _own_map_first(find_resource: Any) -> Any:
    """It looks maps up by base name among its own, whatever path it is given."""
    return lambda name: name.removeprefix("@").removesuffix(".yaml") if name[0] == "@" else find_resource(name)


class Server:
    def open(self, map_path: str, size: tuple[int, int], visual: bool, dynamics: bool) -> None:
        self._simulator = _import_simulator()(
            f"@{map_path}",
            max_steps=sys.maxsize,
            camera_height=size[0],
            camera_width=size[1],
            domain_rand=visual,
            dynamics_rand=dynamics,
            seed=0,
        )

    def reset(self, seed: int, x: float, z: float, heading: float) -> Any:
        simulator, size = self._simulator, self._simulator.road_tile_size
        simulator.user_tile_start = (int(x // size), int(z // size))
        simulator.start_pose = [[x % size, 0, z % size], heading]
        # A reset places the light relative to the last view drawn, so the first one only fixes that view.
        for _ in range(2):
            simulator.seed(seed)
            frame = simulator.reset()
        return frame

    def step(self, left: float, right: float) -> tuple[Any, float, float, float, bool]:
        frame, _, done, _ = self._simulator.step(np.array([left, right]))
        x, _, z = self._simulator.cur_pos
        return frame, float(x), float(z), float(self._simulator.cur_angle), done


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # the simulator prints
    server = Server()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(server, method)(*arguments), replies)
        replies.flush()


if __name__ == "__main__":
    serve()
