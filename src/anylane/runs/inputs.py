"""The outside data that a training reads. A run stores fingerprints of it, and never its paths."""

import os
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from anylane.common.errors import UserError
from anylane.common.files import digest
from anylane.datasets.recordings import read_frames, recordings
from anylane.datasets.stored import HEADER_NAME, Dataset
from anylane.onboard.folders import user_path
from anylane.perception.methods import METHODS
from anylane.randomization.settings import Randomization
from anylane.runs.recipes import Recipe


class Inputs(NamedTuple):
    real: Path | None = None
    dataset: Path | None = None

    @classmethod
    def of(cls, real: str | os.PathLike[str] | None, dataset: str | os.PathLike[str] | None) -> "Inputs":
        return cls(*(None if each is None else user_path(each).absolute() for each in (real, dataset)))

    def check_readable(self) -> None:
        """Name a damaged file before a run is begun, which could not be resumed without it."""
        for file in recordings(self.real) if self.real else ():
            deque(read_frames(file), maxlen=0)

    def bound(self, recipe: Recipe) -> Recipe:
        """The recipe with these inputs' fingerprints, if it can train on them."""
        method, data = METHODS[recipe.perception.method], {}
        if method.mixes_real and not self.real:
            raise UserError(
                f"{recipe.perception.method} trains on real frames too; "
                "give --real PATH, with pictures, videos or ROS bags from a robot's camera"
            )
        if "dataset" in recipe.data and not self.dataset:
            raise UserError("these settings were trained on a dataset; give --dataset, or remove `data` from the file")
        if "perception" not in recipe.stages and any(self):
            raise UserError(f"{recipe.recipe} learns only by driving, so it takes no --real or --dataset")
        if recipe.family != "wheeled" and any(self):
            raise UserError(f"--real and --dataset hold a robot's frames, so the {recipe.world} world takes neither")
        if self.real:
            data["real"] = digest(("", file) for file in recordings(self.real))
        if self.dataset:
            (dataset := Dataset(self.dataset)).check_usable(recipe.perception.frame_size)
            stored = Randomization(recipe.ranges.parameters).overlay(dataset.header.randomization)
            if "randomized" in method.views and _varies_looks(recipe.ranges) and not _varies_looks(stored):
                raise UserError(
                    f"{recipe.recipe} learns from randomized frames, and {self.dataset} has none; "
                    "collect it with --randomization visual"
                )
            if recipe.control.sensor != "camera":
                recipe = _with_looks(recipe, stored, self.dataset)
            if (recipe.perception.scenes or 0) > dataset.header.scenes:
                recipe = recipe.changed({"perception": {"scenes": dataset.header.scenes}})
            data["dataset"] = digest([("", self.dataset / HEADER_NAME)])
        return recipe.model_copy(update={"data": data})


def _varies_looks(ranges: Randomization) -> bool:
    return any(len(set(ranges.span(each))) > 1 for each in ranges.parameters if each.group == "visual")


def _with_looks(recipe: Recipe, stored: Randomization, dataset: Path) -> Recipe:
    """For a recipe that draws no frame of its own, so that its run tells what it really saw."""
    looks = {each.name: stored.distribution(each) for each in stored.parameters if each.group == "visual"}
    if idle := [name for name, wanted in recipe.ranges.changes().items() if looks.get(name, wanted) != wanted]:
        raise UserError(f"{idle[0]} would have no effect, since every frame is from {dataset}; collect with that range")
    groups = (recipe.ranges.groups - {"visual"}) | (stored.groups & {"visual"})
    seen = replace(recipe.ranges, groups=groups, overrides={**recipe.ranges.overrides, **looks})
    return recipe.model_copy(update={"randomization": seen.written()})
