"""Whether a run's training covers what some footage shows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anylane.common.compiled import Array
from anylane.common.files import write_atomically
from anylane.randomization.settings import overlay_text
from anylane.robot import lighting
from anylane.robot.familiarity import RARE, Familiarity
from anylane.runs.folder import Run

MOST_UNFAMILIAR = 0.15  # the share of frames, in a room that is covered


class Verdict(NamedTuple):
    unfamiliar_share: float | None
    finding: str
    randomization_file: Path | None = None
    match: lighting.Match | None = None


class Coverage:
    def __init__(self, run: Run) -> None:
        self.driver, self._ranges = run.load_driver(), run.recipe.ranges
        self.familiarity = Familiarity(self.driver, self._ranges)
        self._looks: list[Array] = []

    def see(self, frames: Sequence[Array]) -> list[dict[str, float]]:
        """More columns for each frame's row."""
        scores, lack_roads = self.familiarity.score(self.familiarity.shape.fit(frames))
        self._looks.append(lighting.looks(lighting.SHAPE.fit(frames)))
        pairs = zip(scores.tolist(), lack_roads.tolist(), strict=True)
        return [{"unfamiliarity": score, "no_road": int(lacks_road)} for score, lacks_road in pairs]

    def judge(self, rows: list[dict[str, Any]], folder: Path) -> Verdict:
        """Where it is not covered, this writes ranges that would cover it."""
        share, roadless = np.mean([(row["unfamiliarity"] > 1, row["no_road"]) for row in rows], axis=0).tolist()
        facts = f"{share:.0%} of {len(rows):,} frames are unfamiliar, against {RARE:.0%} of its training scenes."
        if share <= MOST_UNFAMILIAR:
            return Verdict(share, f"The driver's training covers this footage: {facts}")
        finding = f"The driver's training does not cover this footage: {facts}"
        if roadless > share / 2:
            finding += " In most of those it finds no road, so check where the camera points."
        match, file = lighting.match_lighting(np.concatenate(self._looks), self._ranges), folder / "randomization.yaml"
        is_whole = "visual" in self._ranges.groups and self._ranges.strength == 1
        others: dict[str, Any] = {} if is_whole else {"groups": "all", "strength": 1}
        write_atomically(file, overlay_text(["Light and colours like those of the footage."], others | match.ranges))
        return Verdict(share, finding, file, match)
