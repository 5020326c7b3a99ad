"""What a recipe says about perception."""

from typing import Annotated

from pydantic import Field, field_validator

from anylane.common.models import Model

_Side = Annotated[int, Field(ge=12, le=640)]
_Width = Annotated[int, Field(ge=1, le=1024)]


class PerceptionSettings(Model):
    """A small convolutional network, supervised on a stream of fresh frames."""

    frames: int = Field(460_000, ge=1)
    """Training frames. Each is seen once."""
    frame_size: tuple[_Side, _Side] = (48, 64)
    """Height and width of the driver's frame, as 3 to 4. The network sees its lower two thirds."""
    channels: tuple[_Width, ...] = Field((16, 32, 64, 64), min_length=1, max_length=8)
    """Of the convolutions, each of which halves the frame."""
    hidden: tuple[_Width, ...] = Field((128, 128), max_length=8)
    """Widths of the dense layers after them."""
    batch: int = Field(128, ge=2, le=4096)
    """Frames for each gradient step."""
    learning_rate: float = Field(4e-3, gt=0, le=1)
    """At its peak."""

    @field_validator("frame_size")
    @classmethod
    def _has_the_cameras_shape(cls, size: tuple[int, int]) -> tuple[int, int]:
        if 4 * size[0] != 3 * size[1]:
            raise ValueError(f"{size[0]} x {size[1]} is not the camera's shape; use 3 to 4, as in 48 x 64 or 120 x 160")
        return size
