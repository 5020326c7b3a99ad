"""Loads a driver file, checks its form, and runs it."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np
import onnxruntime

from .errors import UserError
from .folders import user_path

if TYPE_CHECKING:
    from numpy.typing import NDArray

FORMAT_VERSION = 1
FILE_NAME = "driver.onnx"


def is_sound(outputs: dict[str, NDArray[Any]]) -> bool:
    """Whether they are two duties for a robot, and all finite."""
    return outputs["action"].shape == (2,) and all(np.isfinite(each).all() for each in outputs.values())


class Model:
    def __init__(self, run_or_file: str | os.PathLike[str]) -> None:
        path = user_path(run_or_file)
        self.path = path / FILE_NAME if path.is_dir() else path
        if not self.path.is_file():
            is_unfinished = (path / "config.yaml").exists()
            hint = f"; finish its training with `anylane train --resume --out {path}`" * is_unfinished
            raise UserError(f"{self.path} does not exist{hint}")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            # From bytes, so that a stranger's file cannot name other files to read
            self._session = onnxruntime.InferenceSession(self.path.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # the library's errors share no narrower base
            raise UserError(f"{self.path}: not a driver file: {str(error).rpartition(' : ')[2].strip()}") from None
        self.shapes: dict[str, list[int]] = {entry.name: entry.shape for entry in self._session.get_inputs()}
        self._outputs = [entry.name for entry in self._session.get_outputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.world = self.metadata.get("world", "duckie")
        self.input = "state" if "state" in self.shapes and "frame" not in self.shapes else "frame"
        try:
            self._check()
        except ValueError as error:
            raise UserError(f"{self.path}: {error}") from None
        frame = self.shapes.get("frame")
        self.frame_size = (frame[0], frame[1]) if frame else None

    def _check(self) -> None:
        if (version := self.metadata.get("format_version", str(FORMAT_VERSION))) != str(FORMAT_VERSION):
            raise UserError(f"has the format version {version}, and this anylane reads {FORMAT_VERSION}; upgrade it")
        self.rate = float(self.metadata.get("rate", 30))
        if not 0 < self.rate < math.inf:
            raise UserError(f"not a driver file: its rate is {self.rate}")
        needed = {self.input, "memory", *["frame", "state"] * (self.world == "town")}
        if missing := (needed - set(self.shapes)) | ({"action", "next_memory"} - set(self._outputs)):
            raise UserError(f"not a driver file: it lacks {', '.join(sorted(missing))}")
        if unknown := set(self.shapes) - {*needed, "wheel_speeds", "dt"}:
            raise UserError(f"not a driver file: it asks for {', '.join(sorted(unknown))}")
        inputs = self._session.get_inputs()
        if wrong := [each.name for each in inputs if ("uint8" if each.name == "frame" else "(float)") not in each.type]:
            raise UserError(f"not a driver file: {', '.join(wrong)} has the wrong type")
        is_fixed = all(isinstance(side, int) for shape in self.shapes.values() for side in shape)
        if not is_fixed or self.shapes.get("frame", [0, 0, 3])[2:] != [3]:
            raise UserError(f"not a driver file: its inputs have the shapes {self.shapes}")

    def check_for_robot(self) -> None:
        if self.world != "duckie":
            raise UserError(f"{self.path} drives in the {self.world} world, and a Duckiebot needs a duckie driver")
        if self.input != "frame":
            raise UserError(f"{self.path} takes the true state and no frame; give it eyes with `anylane combine`")

    def new_memory(self) -> NDArray[Any]:
        return np.zeros(self.shapes["memory"], np.float32)

    def infer(
        self, given: dict[str, NDArray[Any]], dt: float | None, wheel_speeds: tuple[float, float] | None
    ) -> dict[str, NDArray[Any]]:
        """All the outputs by name. `given` has the memory, and a frame of the declared size or a state."""
        offered = {
            **given,
            "dt": np.array([1 / self.rate if dt is None else dt], np.float32),
            "wheel_speeds": np.array((0, 0) if wheel_speeds is None else wheel_speeds, np.float32),
        }
        return dict(zip(self._outputs, self._session.run(None, {name: offered[name] for name in self.shapes})))
