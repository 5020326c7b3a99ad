"""From a camera's JPEG to the duties of the wheels."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from .errors import UserError
from .model import Model, is_sound
from .wheels import Kinematics

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MOST_PIXELS = 4096 * 4096


class BadFrameError(Exception):
    pass


class BadOutputError(Exception):
    pass


def decode(jpeg: bytes, size: tuple[int, int]) -> NDArray[Any]:
    """As RGB, area-resized to this height and width."""
    try:
        with Image.open(io.BytesIO(jpeg), formats=("JPEG", "PNG")) as picture:
            if picture.width * picture.height > _MOST_PIXELS:
                raise BadFrameError(f"it is {picture.width} x {picture.height}")
            # JPEG can halve a frame as it decodes. The box filter is exact only while the ratio stays whole.
            scale = next((each for each in (8, 4, 2) if picture.width % (each * size[1]) == 0), 1)
            picture.draft("RGB", (picture.width // scale, picture.height // scale))
            return np.asarray(picture.convert("RGB").resize(size[::-1], Image.Resampling.BOX))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise BadFrameError(str(error)) from None


class Pilot:
    def __init__(self, model: Model, kinematics: Kinematics, speed_scale: float) -> None:
        model.check_for_robot()
        if not 0 < speed_scale <= 1:
            raise UserError(f"the speed scale must be above 0 and at most 1, not {speed_scale}")
        self._model, self._kinematics, self._speed_scale = model, kinematics, speed_scale
        self.needs_encoders = "wheel_speeds" in model.shapes
        self.reset()

    def reset(self) -> None:
        self._memory = self._model.new_memory()
        self._stamp: float | None = None
        self.lane: list[float] = []
        """The estimated offset and angle, if the driver gives them."""

    def steer(self, jpeg: bytes, stamp: float, wheel_rates: tuple[float, float] = (0, 0)) -> tuple[float, float]:
        """`stamp` is the frame's time in s, and the rates are in rad/s."""
        model, kinematics = self._model, self._kinematics
        assert model.frame_size
        given = {"frame": decode(jpeg, model.frame_size), "memory": self._memory}
        speeds = kinematics.as_modelled(*(kinematics.radius * rate for rate in wheel_rates))
        outputs = model.infer(given, None if self._stamp is None else stamp - self._stamp, speeds)
        if not is_sound(outputs):
            raise BadOutputError
        self._memory, self._stamp = outputs["next_memory"], stamp
        self.lane = outputs["lane"].tolist() if "lane" in outputs else []
        left, right = (self._speed_scale * outputs["action"].clip(-1, 1)).tolist()
        return kinematics.duties(left, right)
