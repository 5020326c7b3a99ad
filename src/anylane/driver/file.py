"""Runs a driver file, with ONNX Runtime and without torch."""

import os

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.common.resize import area_resize
from anylane.onboard.model import Model
from anylane.worlds.spaces import Observations
from anylane.worlds.town.columns import STATE_NAMES
from anylane.worlds.wheeled import columns

STATE_LAYOUT, TOWN_LAYOUT = ",".join(columns.NAMES), ",".join(STATE_NAMES)


def state_layout(world: str) -> str:
    return TOWN_LAYOUT if world == "town" else STATE_LAYOUT


class DriverFile(Model):
    """Call it once for each frame or state, and `reset` it between episodes."""

    def __init__(self, run_or_file: str | os.PathLike[str]) -> None:
        super().__init__(run_or_file)
        self.reset()

    def _check(self) -> None:
        super()._check()
        if "state" in self.shapes:
            if self.shapes["state"] != [len((ours := state_layout(self.world)).split(","))]:
                raise UserError(f"not a driver file: its inputs have the shapes {self.shapes}")
            if self.metadata.get("state", ours) != ours:
                raise UserError(f"it takes a state of {self.metadata['state']:.200}, and ours is {ours}")

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.path,), {"_memory": self._memory}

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
        seen = area_resize(observation, self.frame_size) if self.frame_size else observation
        return self.infer(state | {self.input: seen, "memory": memory}, dt, wheel_speeds)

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
        if wheel_speeds is None and "wheel_speeds" in self.shapes:
            raise UserError('this driver reads the wheel encoders; pass wheel_speeds, such as info["wheel_speeds"]')
        outputs = self.run(observation, self._memory, dt, wheel_speeds)
        self._memory = outputs["next_memory"]
        return outputs
