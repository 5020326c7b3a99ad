"""Runs a driver file, with ONNX Runtime and without torch."""

import os
from pathlib import Path

import numpy as np
import onnxruntime
from pydantic import PositiveFloat, TypeAdapter

from anylane.common.compiled import Array
from anylane.common.errors import UserError, within
from anylane.common.resize import area_resize

FORMAT_VERSION = 1
FILE_NAME = "driver.onnx"


class DriverFile:
    """Call it once for each frame, and `reset` it between episodes."""

    def __init__(self, run_or_file: str | os.PathLike[str]) -> None:
        path = Path(run_or_file).expanduser()
        self.path = path / FILE_NAME if path.is_dir() else path
        if not self.path.is_file():
            is_unfinished = (path / "config.yaml").exists()
            hint = f"; finish its training with `anylane train --resume --out {path}`" * is_unfinished
            raise UserError(f"{self.path} does not exist{hint}")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        with within(self.path):
            try:
                # From bytes, so that a stranger's file cannot name other files to read
                self._session = onnxruntime.InferenceSession(self.path.read_bytes(), options, ["CPUExecutionProvider"])
            except Exception as error:  # the library's errors share no narrower base
                raise UserError(f"not a driver file: {str(error).rpartition(' : ')[2].strip()}") from None
            self._shapes = {entry.name: entry.shape for entry in self._session.get_inputs()}
            self._outputs = [entry.name for entry in self._session.get_outputs()]
            metadata = self._session.get_modelmeta().custom_metadata_map
            self.world: str = metadata.get("world", "duckie")
            self.rate = TypeAdapter(PositiveFloat).validate_python(metadata.get("rate", 30))
            self._check(metadata.get("format_version", str(FORMAT_VERSION)))
        self.frame_size: tuple[int, int] = tuple(self._shapes["frame"][:2])
        self.reset()

    def _check(self, version: str) -> None:
        if version != str(FORMAT_VERSION):
            raise UserError(f"has the format version {version}, and this anylane reads {FORMAT_VERSION}; upgrade it")
        if missing := ({"frame", "memory"} - set(self._shapes)) | ({"action", "next_memory"} - set(self._outputs)):
            raise UserError(f"not a driver file: it lacks {', '.join(sorted(missing))}")
        if unknown := set(self._shapes) - {"frame", "memory", "wheel_speeds", "dt"}:
            raise UserError(f"not a driver file: it asks for {', '.join(sorted(unknown))}")
        if wrong := [
            e.name for e in self._session.get_inputs() if ("uint8" if e.name == "frame" else "(float)") not in e.type
        ]:
            raise UserError(f"not a driver file: {', '.join(wrong)} has the wrong type")
        is_fixed = all(isinstance(side, int) for shape in self._shapes.values() for side in shape)
        if not is_fixed or self._shapes["frame"][2:] != [3]:
            raise UserError(f"not a driver file: its inputs have the shapes {self._shapes}")

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.path,), {"_memory": self._memory}

    def new_memory(self) -> Array:
        return np.zeros(self._shapes["memory"], np.float32)

    def reset(self) -> None:
        self._memory = self.new_memory()

    def run(self, frame: Array, memory: Array, dt: float, wheel_speeds: tuple[float, float]) -> dict[str, Array]:
        """All the outputs by name, for a frame of any size."""
        offered = {
            "frame": area_resize(frame, self.frame_size),
            "memory": memory,
            "dt": np.array([dt], np.float32),
            "wheel_speeds": np.array(wheel_speeds, np.float32),
        }
        outputs = self._session.run(None, {name: offered[name] for name in self._shapes})
        return dict(zip(self._outputs, outputs, strict=True))

    def __call__(
        self, frame: Array, dt: float | None = None, wheel_speeds: tuple[float, float] = (0, 0)
    ) -> dict[str, Array]:
        """`dt` is the time since the last call, by default the driver's nominal period."""
        if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8 or frame.shape[2:] != (3,):
            raise UserError("a frame must be a uint8 array of height x width x 3, in RGB order")
        outputs = self.run(frame, self._memory, 1 / self.rate if dt is None else dt, wheel_speeds)
        self._memory = outputs["next_memory"]
        return outputs
