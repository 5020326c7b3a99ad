"""`anylane.preview`: see what a randomization does before training on it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import check_seed
from anylane.common.files import write_atomically
from anylane.onboard.folders import new_folder
from anylane.randomization.settings import Layers, Randomization
from anylane.reports.media import encode_picture, encode_video, grid
from anylane.worlds import find_world
from anylane.worlds.environments import Episodes

_COLUMNS, _ROWS, _SIZE = 6, 4, (180, 240)
_VIDEO_SECONDS = 8
_OPENING_STEPS = {"racing": 110, "town": 80}  # past the zoom or the standing start, and into the first turn


def preview(
    world: str = "duckie",
    *,
    randomization: Layers = None,
    map: str | os.PathLike[str] | None = None,
    seed: int = 0,
    video: bool = False,
    out: str | os.PathLike[str] | None = None,
) -> list[Path]:
    """Write a contact sheet, the renderings of its first row and perhaps a video, and return their paths.

    `randomization` is laid over `all`, as in training.
    """
    check_seed(seed)
    entry = find_world(world)
    ranges = Randomization(entry.parameters).overlay("all").overlay(randomization)
    place: dict[str, Any] = {"town" if entry.family == "town" else "map": map} if map else {}
    episodes = Episodes(entry.make(_COLUMNS * _ROWS, randomization=ranges, size=_SIZE, **place), seed)
    batch, folder = episodes.world, new_folder(out, f"preview-{entry.name}")
    episodes.begin(batch.all)
    for _ in range(_OPENING_STEPS.get(entry.name, 0)):
        batch.step(batch.all, batch.fair_actions())
    renderings = np.concatenate([batch.render(batch.all[:_COLUMNS], rendering) for rendering in batch.renderings])
    files = {
        "sheet.png": encode_picture(grid(batch.render(batch.all, batch.renderings[0]), _COLUMNS)),
        "renderings.png": encode_picture(grid(renderings, _COLUMNS)),
    }
    if video:
        files["preview.mp4"] = encode_video(_drive(episodes), batch.rate)
    for name, content in files.items():
        write_atomically(folder / name, content)
    return [folder / name for name in files]


def _drive(episodes: Episodes) -> Iterator[Array]:
    world = episodes.world
    for _ in range(_VIDEO_SECONDS * world.rate):
        yield grid(world.render(world.all, world.renderings[0]), _COLUMNS)
        _, terminated, truncated = world.step(world.all, world.fair_actions())
        episodes.begin(np.flatnonzero(terminated | truncated))
