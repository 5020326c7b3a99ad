"""What a recipe says about perception."""

from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from anylane.common.errors import match_name
from anylane.common.models import Model
from anylane.datasets.frame_shape import check_camera_shape
from anylane.perception.methods import METHODS
from anylane.worlds.wheeled.estimate import Labels

_Side = Annotated[int, Field(ge=12, le=640)]
_Width = Annotated[int, Field(ge=1, le=1024)]
_SQUARE_SIDES, _LEAST_FOR_ATARI = {"racing": (36, 96), "town": (24, 256)}, 36


class PerceptionSettings(Model):
    """A small convolutional network, and how it learns to see."""

    method: str = "duckie"
    """What it is shown and must give: a recipe's name, ideal, or for DQN grey, colour, birdeye or birdeye-grey."""
    style: Literal["tuned", "thesis"] = "tuned"
    """Tuned discounts the light, normalizes batches, decodes sketches and schedules the learning rate."""
    frames: int = Field(460_000, ge=1)
    """Scenes to train on, counting repeats."""
    scenes: int | None = Field(None, ge=1)
    """How many of them differ. Without it all do, or all that a dataset has."""
    validation_scenes: int = Field(1024, ge=1, le=4096)
    """For the closing figures and pictures."""
    labels: Labels = "lookahead"
    """What a supervised method estimates besides offset and angle."""
    latent: int = Field(32, ge=2, le=1024)
    """Dimensions of an autoencoder's code, or of the features that a controller makes of pixels."""
    frame_size: tuple[_Side, _Side] = (48, 64)
    """Height and width of the driver's frame: square from above, or else as 3 to 4, with the top third unseen."""
    channels: tuple[_Width, ...] = Field((16, 32, 64, 64), min_length=1, max_length=8)
    """Of the convolutions, each of which halves the frame. The first of DQN's quarters it."""
    hidden: tuple[_Width, ...] = Field((128, 128), max_length=8)
    """Widths of the dense layers after them."""
    decoder: tuple[_Width, ...] = Field((256, 256), min_length=1, max_length=8)
    """An autoencoder's dense layers or, in the thesis's style, its channels before each doubling of the picture."""
    precision: Literal["auto", "float32"] = "float32"
    """Auto trains in bfloat16 on a CPU that has it."""
    batch: int = Field(128, ge=2, le=4096)
    """Frames for each gradient step."""
    optimizer: Literal["usual", "soap"] = "usual"
    """The usual is Adam."""
    learning_rate: float = Field(4e-3, gt=0, le=1)
    """At its peak."""

    @property
    def top(self) -> int:
        """Rows to crop, which show only the room."""
        return self.frame_size[0] // 3 if METHODS[self.method].family == "wheeled" else 0

    @property
    def planes(self) -> int:
        """Of a frame, as a controller of pixels gets it."""
        has_edges = METHODS[self.method].family == "racing" and self.style == "tuned"
        return (1 if METHODS[self.method].is_grey else 3) + has_edges

    @property
    def crop_size(self) -> tuple[int, int]:
        return self.frame_size[0] - self.top, self.frame_size[1]

    def unused(self) -> dict[str, str]:
        """The settings that nothing reads, each with what it is for."""
        method = METHODS[self.method]
        uses = {
            "labels": (method.gives_labels and method.family == "wheeled", "supervised lane following"),
            "latent": (not method.gives_labels, "autoencoders and controllers of pixels"),
            "decoder": (method.target, "autoencoders"),
        }
        unused = {name: purpose for name, (is_used, purpose) in uses.items() if not is_used}
        if method.gives_pixels:
            trained = ("frames", "scenes", "validation_scenes", "precision", "batch")
            unused |= dict.fromkeys(
                (*trained, "optimizer", "learning_rate"), "encoders that train before their controller"
            )
        if method.gives_pixels and method.family != "wheeled" and self.style == "thesis":
            unused |= dict.fromkeys(("channels", "hidden", "latent"), "the tuned style's network")
        return unused

    @field_validator("frame_size")
    @classmethod
    def _has_the_views_shape(cls, size: tuple[int, int], info: ValidationInfo) -> tuple[int, int]:
        if (family := METHODS[info.data.get("method", "duckie")].family) == "wheeled":
            return check_camera_shape(size)
        least, most = _SQUARE_SIDES[family]
        if size[0] != size[1] or not least <= size[0] <= most:
            wanted = f"a square with a side of {least} to {most}"
            raise ValueError(f"{size[0]} x {size[1]} is not the view's shape; use {wanted}")
        if size[0] < _LEAST_FOR_ATARI and info.data.get("style") == "thesis":
            raise ValueError(f"the thesis's network needs a side of {_LEAST_FOR_ATARI} at least")
        return size

    @field_validator("method", mode="before")
    @classmethod
    def _is_known(cls, name: object) -> str:
        return match_name(name, METHODS, "method")
