"""What a recipe says about perception."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from anylane.common.errors import match_name
from anylane.common.models import Model
from anylane.datasets.frame_shape import check_camera_shape
from anylane.perception.methods import METHODS
from anylane.worlds.wheeled.estimate import Labels

_Side = Annotated[int, Field(ge=12, le=640)]
_Width = Annotated[int, Field(ge=1, le=1024)]


class PerceptionSettings(Model):
    """A small convolutional network, and how it learns to see."""

    method: str = "duckie"
    """What it is shown and what it must give, by the name of a recipe; or ideal, for the true state."""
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
    frame_size: Annotated[tuple[_Side, _Side], AfterValidator(check_camera_shape)] = (48, 64)
    """Height and width of the driver's frame, as 3 to 4. The network sees its lower two thirds."""
    channels: tuple[_Width, ...] = Field((16, 32, 64, 64), min_length=1, max_length=8)
    """Of the convolutions, each of which halves the frame."""
    hidden: tuple[_Width, ...] = Field((128, 128), max_length=8)
    """Widths of the dense layers after them."""
    decoder: tuple[_Width, ...] = Field((256, 256), min_length=1, max_length=8)
    """An autoencoder's dense layers or, in the thesis's style, its channels before each doubling of the picture."""
    precision: Literal["auto", "float32"] = "float32"
    """Auto trains in bfloat16 on a CPU that has it."""
    batch: int = Field(128, ge=2, le=4096)
    """Frames for each gradient step."""
    learning_rate: float = Field(4e-3, gt=0, le=1)
    """At its peak."""

    @property
    def top(self) -> int:
        """Rows to crop, which show only the room."""
        return self.frame_size[0] // 3

    @property
    def crop_size(self) -> tuple[int, int]:
        return self.frame_size[0] - self.top, self.frame_size[1]

    @field_validator("method", mode="before")
    @classmethod
    def _is_known(cls, name: object) -> str:
        return match_name(name, METHODS, "method")
