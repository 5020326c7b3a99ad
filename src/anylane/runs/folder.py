"""The run folder. It holds no path and no pickle, so it can be moved, and opening one runs no code."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anylane.common.documents import read_yaml
from anylane.common.errors import UserError, within
from anylane.common.files import replacing, write_atomically
from anylane.onboard.folders import user_path
from anylane.onboard.model import FILE_NAME
from anylane.runs.recipes import Recipe

if TYPE_CHECKING:
    from torch import Tensor, nn

    from anylane.driver.module import Driver

_CONFIG_NOTE = "# Every value is spelt out, so recipe, preset and groups only say where the values came from.\n"
Curve = list[dict[str, float]]


class Run(os.PathLike[str]):
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = user_path(folder)
        self.config_file = self.folder / "config.yaml"
        self.driver_file = self.folder / FILE_NAME
        self.metrics_file = self.folder / "metrics.json"
        self.validation_file = self.folder / "perception.json"
        self.video_file = self.folder / "drive.mp4"
        self.report_file = self.folder / "report.html"

    @classmethod
    def find(cls, driver: object) -> "Run | None":
        """None for a bare driver file or a function."""
        run = cls(driver) if isinstance(driver, str | os.PathLike) else None
        return run if run and run.config_file.is_file() else None

    @classmethod
    def existing(cls, folder: str | os.PathLike[str]) -> "Run":
        if not (run := cls.find(folder)):
            raise UserError(f"{user_path(folder)} is not a run folder")
        return run

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def weights_file(self, stage: str) -> Path:
        return self.folder / f"{stage}.safetensors"

    def checkpoint_file(self, stage: str) -> Path:
        return self.folder / f"{stage}.checkpoint.safetensors"

    def curve_file(self, stage: str) -> Path:
        return self.folder / f"{stage}.jsonl"

    def sheet_file(self, name: str) -> Path:
        return self.folder / f"perception.{name}.png"

    def stage_files(self, stage: str) -> list[Path]:
        """All that a finished stage leaves."""
        return sorted(set(self.folder.glob(f"{stage}.*")) - {self.checkpoint_file(stage)})

    @property
    def is_finished(self) -> bool:
        has_results = all(path.exists() for path in (self.driver_file, self.metrics_file, self.report_file))
        return has_results and (self.video_file.exists() or not self.recipe.has_camera)

    @cached_property
    def recipe(self) -> Recipe:
        content = read_yaml(self.config_file)
        with within(self.config_file):
            return Recipe.model_validate(content)

    @property
    def metrics(self) -> dict[str, Any]:
        """The closing evaluation, by condition."""
        return json.loads(self.metrics_file.read_bytes())

    @property
    def validation(self) -> dict[str, Any]:
        """The encoder's `figures` on scenes from other towns, and the `kl_nats` of each frame; empty without them."""
        return json.loads(self.validation_file.read_bytes()) if self.validation_file.exists() else {}

    def curve(self, stage: str) -> Curve:
        return [json.loads(line) for line in self.curve_file(stage).read_bytes().splitlines()]

    def load_driver(self) -> "Driver":
        """The torch module that the driver file was exported from."""
        from anylane.driver.module import Driver

        driver = Driver(self.recipe.perception, self.recipe.control)
        for stage in self.recipe.stages:
            self.load_weights(stage, driver.encoder if stage == "perception" else driver.controller)
        return driver

    def load_weights(self, stage: str, part: "nn.Module") -> None:
        from safetensors import SafetensorError
        from safetensors.torch import load

        if not (file := self.weights_file(stage)).exists():
            raise UserError(f"{file} does not exist; finish the run with `anylane train --resume --out {self.folder}`")
        try:
            part.load_state_dict(load(file.read_bytes()))
        except (SafetensorError, RuntimeError):
            raise UserError(f"{file} is damaged, or does not match config.yaml") from None

    def write_weights(self, stage: str, part: "nn.Module") -> None:
        """Which marks the stage as finished."""
        write_tensors(self.weights_file(stage), part.state_dict())

    def write_recipe(self, recipe: Recipe) -> None:
        write_atomically(self.config_file, _CONFIG_NOTE + recipe.as_yaml())
        vars(self).pop("recipe", None)

    def write_curve(self, stage: str, points: Sequence[Mapping[str, float]]) -> None:
        write_atomically(self.curve_file(stage), "".join(f"{json.dumps(point)}\n" for point in points))

    def write_metrics(self, metrics: Mapping[str, Any]) -> None:
        write_atomically(self.metrics_file, json.dumps(metrics, indent=1, ensure_ascii=False))


def write_tensors(path: Path, tensors: Mapping[str, "Tensor"], metadata: dict[str, str] | None = None) -> None:
    """Atomically, and without a copy in memory, for which a full replay leaves no room."""
    from safetensors import SafetensorError
    from safetensors.torch import save_file

    # The library writes a private file of its own beside the one that it is given, which a kill would leave behind.
    scratch = path.with_name(f".{path.stem}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    with replacing(path) as partial:
        try:
            save_file({name: each.cpu().contiguous() for name, each in tensors.items()}, scratch / path.name, metadata)
        except SafetensorError as error:
            raise OSError(f"cannot write {path}: {error}") from None
        (scratch / path.name).replace(partial).chmod(scratch.stat().st_mode & 0o666)
        scratch.rmdir()
