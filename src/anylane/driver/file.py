"""Runs a driver file, with ONNX Runtime and without torch."""

import os
from pathlib import Path

import numpy as np
import onnxruntime
from pydantic import PositiveFloat, TypeAdapter

from anylane.common.compiled import Array
from anylane.common.errors import UserError, within
from anylane.common.resize import area_resize
from anylane.worlds.base import Observations
from anylane.worlds.town.columns import STATE_NAMES
from anylane.worlds.wheeled import columns

FORMAT_VERSION = 1
FILE_NAME = "driver.onnx"
STATE_LAYOUT, TOWN_LAYOUT = ",".join(columns.NAMES), ",".join(STATE_NAMES)


def state_layout(world: str) -> str:
    return TOWN_LAYOUT if world == "town" else STATE_LAYOUT


class DriverFile:
    """Call it once for each frame or state, and `reset` it between episodes."""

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
            self.input = "state" if "state" in self._shapes and "frame" not in self._shapes else "frame"
            self._check(metadata.get("format_version", str(FORMAT_VERSION)))
            if "state" in self._shapes and metadata.get("state", ours := state_layout(self.world)) != ours:
                raise UserError(f"it takes a state of {metadata['state']:.200}, and ours is {ours}")
        self.frame_size: tuple[int, int] | None = tuple(self._shapes["frame"][:2]) if self.input == "frame" else None
        self.reset()

    def _check(self, version: str) -> None:
        if version != str(FORMAT_VERSION):
            raise UserError(f"has the format version {version}, and this anylane reads {FORMAT_VERSION}; upgrade it")
        needed = {self.input, "memory", *["frame", "state"] * (self.world == "town")}
        if missing := (needed - set(self._shapes)) | ({"action", "next_memory"} - set(self._outputs)):
            raise UserError(f"not a driver file: it lacks {', '.join(sorted(missing))}")
        if unknown := set(self._shapes) - {*needed, "wheel_speeds", "dt"}:
            raise UserError(f"not a driver file: it asks for {', '.join(sorted(unknown))}")
        if wrong := [
            e.name for e in self._session.get_inputs() if ("uint8" if e.name == "frame" else "(float)") not in e.type
        ]:
            raise UserError(f"not a driver file: {', '.join(wrong)} has the wrong type")
        is_fixed = all(isinstance(side, int) for shape in self._shapes.values() for side in shape)
        state = [len(state_layout(self.world).split(","))]
        if not is_fixed or self._shapes.get("frame", [0, 0, 3])[2:] != [3] or self._shapes.get("state", state) != state:
            raise UserError(f"not a driver file: its inputs have the shapes {self._shapes}")

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.path,), {"_memory": self._memory}

    def new_memory(self) -> Array:
        return np.zeros(self._shapes["memory"], np.float32)

    def reset(self) -> None:
        self._memory = self.new_memory()

    def run(
        self,
        observation: Observations,
        memory: Array,
        dt: float | None = None,
        wheel_speeds: tuple[float, float] | None = None,
    ) -> dict[str, Array]:
        """All the outputs by name, for a state, a frame of any size, or a town's observation."""
        state = {"state": observation["state"]} if self.world == "town" else {}
        observation = observation["birdeye"] if state else observation
        offered = state | {
            self.input: area_resize(observation, self.frame_size) if self.frame_size else observation,
            "memory": memory,
            "dt": np.array([1 / self.rate if dt is None else dt], np.float32),
            "wheel_speeds": np.array((0, 0) if wheel_speeds is None else wheel_speeds, np.float32),
        }
        outputs = self._session.run(None, {name: offered[name] for name in self._shapes})
        return dict(zip(self._outputs, outputs, strict=True))

    def __call__(
        self, observation: Observations, dt: float | None = None, wheel_speeds: tuple[float, float] | None = None
    ) -> dict[str, Array]:
        """`dt` is the time since the last call, by default the driver's nominal period."""
        frame = observation
        if self.world == "town":
            if not isinstance(observation, dict) or np.shape(observation.get("state", ())) != (len(STATE_NAMES),):
                raise UserError(f"this driver takes a town's observation: its birdeye, and a state of {TOWN_LAYOUT}")
            frame, observation = observation.get("birdeye"), observation | {"state": np.float32(observation["state"])}
        if self.input == "state":
            if np.shape(observation) != (columns.LABELS,):
                raise UserError(f"this driver takes no frame, but a state of {columns.LABELS} numbers: {STATE_LAYOUT}")
            observation = np.asarray(observation, np.float32)
        elif not isinstance(frame, np.ndarray) or frame.dtype != np.uint8 or frame.shape[2:] != (3,):
            raise UserError("a frame must be a uint8 array of height x width x 3, in RGB order")
        if wheel_speeds is None and "wheel_speeds" in self._shapes:
            raise UserError('this driver reads the wheel encoders; pass wheel_speeds, such as info["wheel_speeds"]')
        outputs = self.run(observation, self._memory, dt, wheel_speeds)
        self._memory = outputs["next_memory"]
        return outputs
