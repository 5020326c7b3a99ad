"""The renderings of a scene. All come from one renderer, and differ in the parameters that it is given."""

import math
from typing import TYPE_CHECKING

import numpy as np

from anylane.common.compiled import Array
from anylane.common.threads import share_frames
from anylane.worlds.duckie.atlas import Atlas, pack_things
from anylane.worlds.duckie.maps import Thing
from anylane.worlds.duckie.parameters import APPEARANCE, CAMERA
from anylane.worlds.duckie.render.columns import render_on_gpu
from anylane.worlds.duckie.render.rows import ROW, render_batch
from anylane.worlds.duckie.render.solids import SOLID
from anylane.worlds.duckie.things import KINDS, MOST_PARTS

if TYPE_CHECKING:
    from anylane.common.gpu import Gpu

RENDERINGS = ("randomized", "canonical", "segmented", "top_down")

_CANONICAL = {parameter.name: parameter.nominal for parameter in APPEARANCE}
_SEGMENTED = (
    _CANONICAL
    | dict.fromkeys(("white_warmth", "road_brightness", "road_grain", "verge_grain", "tile_contrast", "red_hue"), 0)
    | {
        f"{name}_{axis}": 1
        for name in ("yellow", "red", "verge", "floor", "sky")
        for axis in ("saturation", "brightness")
    }
    | {"white_brightness": 1, "yellow_hue": 1 / 6, "verge_hue": 1 / 3, "floor_hue": 1 / 3, "sky_hue": 5 / 6}
)
_ALTITUDE = 30.0  # m; from so far up, the camera is as good as orthographic
_FROM_ABOVE = (
    {parameter.name: 0.0 for parameter in CAMERA}
    | _CANONICAL
    | {"camera_height": _ALTITUDE, "camera_pitch": math.pi / 2}
)


class Renderer:
    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self._most_solids = int(atlas.towns["things"].max() + 1) * MOST_PARTS
        self._scratch: dict[int, tuple[Array, Array]] = {}  # for each thread

    def draw(
        self, rendering: str, envs: Array, drawn: Array, robots: Array, keys: Array, frames: Array,
        size: tuple[int, int], top: int, gpu: "Gpu | None", threads: int,
    ) -> Array:  # fmt: skip
        towns, cells, things = self._atlas.towns, self._atlas.cells, self._atlas.things
        if rendering != "randomized":
            envs, drawn, robots, keys, frames = (
                np.arange(len(envs)),
                drawn[envs],
                robots[envs],
                keys[envs],
                frames[envs],
            )
            fixed = {"canonical": _CANONICAL, "segmented": _SEGMENTED, "top_down": _FROM_ABOVE}[rendering]
            for name, value in fixed.items():
                drawn[name] = value
        if rendering == "top_down":
            towns, things = self._look_down(drawn, robots, size)
        scene, flat = (drawn, robots, keys, frames, towns, cells, things), rendering == "segmented"
        cropped = size[0] - top, size[1]
        if gpu:
            return render_on_gpu(gpu, envs, scene, flat, self._most_solids, size, top).reshape(len(envs), *cropped, 3)

        def draw(thread: int, some: Array, out: Array) -> None:
            if thread not in self._scratch:
                self._scratch[thread] = np.zeros(1, ROW), np.zeros(self._most_solids, SOLID)
            render_batch(some, *scene, flat, *self._scratch[thread], top, size[1], out)

        return share_frames(draw, envs, cropped, threads)

    def _look_down(self, drawn: Array, robots: Array, size: tuple[int, int]) -> tuple[Array, Array]:
        """Hang each camera over its town, north up. Returns a copy of that town for each robot, which stands in it."""
        towns, things = self._atlas.towns[robots["town"]], []
        for robot, town in zip(robots, towns, strict=True):
            itself = Thing("duckiebot", robot["x"], robot["z"], robot["heading"], KINDS["duckiebot"].height)
            things += [self._atlas.things[town["first_thing"] :][: town["things"]], pack_things([itself])]
        towns["things"] += 1
        towns["first_thing"] = np.cumsum(towns["things"]) - towns["things"]
        width, depth = towns["columns"] * towns["tile_size"], towns["rows"] * towns["tile_size"]
        robots["town"] = np.arange(len(robots))
        robots["view_x"], robots["view_z"], robots["view_heading"] = width / 2, depth / 2, math.pi / 2
        drawn["focal_length"] = 640 * _ALTITUDE / (1.04 * np.maximum(width, depth * size[1] / size[0]))
        return towns, np.concatenate(things)
