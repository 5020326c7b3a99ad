"""Writes the parts of the docs that come from the code: the table of parameters and the README's picture."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

import anylane
from anylane.reports.media import grid

DOCS = Path(__file__).parent
COLUMNS = ("name", "unit", "nominal", "range", "limits", "meaning")
INTRODUCTION = """\
# Parameters

Written by `make docs` from each world's declaration; `anylane list parameters` prints the same.

A range is uniform unless it says otherwise. A percentage is the chance of drawing at all; the other draws keep the
nominal value. [Your own ranges](randomization.md) must lie within the limits. Hues are in turns of the colour wheel:
0 is red, 1/3 green and 2/3 blue.
"""


def parameters_page() -> str:
    lines, section = [INTRODUCTION.rstrip()], None
    for row in anylane.catalogue()["parameters"]:
        if section != (section := f"{row['world']}: {row['group']}"):
            lines += ["", f"## {section}", "", f"| {' | '.join(map(str.capitalize, COLUMNS))} |", "|---" * 6 + "|"]
        cells = row | {"name": f"`{row['name']}`"}
        lines.append(f"| {' | '.join(cells[column] for column in COLUMNS)} |")
    return "\n".join(lines) + "\n"


def picture() -> Image.Image:
    """One scene in all four renderings, above eight randomized scenes."""
    envs, size = gym.make_vec("anylane/Duckie-v0", 9, randomization="visual"), (360, 480)
    envs.reset(seed=14)
    world = envs.unwrapped.world
    first = [world.render(world.all[:1], rendering, size) for rendering in world.renderings]
    sheet = Image.fromarray(grid(np.concatenate([*first, world.render(world.all[1:], "randomized", size)]), 4))
    return sheet.reduce(2)


if __name__ == "__main__":
    (DOCS / "parameters.md").write_text(parameters_page(), encoding="utf-8")
    picture().save(DOCS / "simulator.jpg", quality=88)
