"""Whether a training has room, in memory and on disk. The sizes err low, so nothing that fits is refused."""

import math
import os

from anylane.common.capacity import check_disk, check_fits, check_replay
from anylane.perception.methods import METHODS
from anylane.runs.recipes import Recipe

_RUN_BYTES = 200_000  # of the smallest finished run


def check_room(recipe: Recipe, out: str | os.PathLike[str] | None, runs: int = 1) -> None:
    """Before a run is begun, after which its settings could not change."""
    seen, control, replay = recipe.perception, recipe.control, 0
    if "perception" in recipe.stages:
        # In float32: the frames, and the first layer's output before and after its activation and for their gradient
        size = seen.batch * math.prod(seen.crop_size) * 3 * (4 + seen.channels[0])
        check_fits(size, f"a batch of {seen.batch:,} frames", "lower --perception.batch or --perception.frame-size")
    if control.learner == "dqn" and METHODS[seen.method].gives_pixels:
        steps, frame = min(control.replay, 2 * control.steps), math.prod(seen.frame_size) * seen.planes
        check_replay(steps, frame)
        replay = steps * frame
    remedy = "make room or lower --control.replay" if replay else "make room"
    check_disk(out, runs * _RUN_BYTES + 2 * replay, "training", remedy)  # a checkpoint is written beside the last
