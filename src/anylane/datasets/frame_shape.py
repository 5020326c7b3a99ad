"""The one shape that stored frames and a network's frames may have."""

from anylane.common.errors import UserError


def check_camera_shape(size: tuple[int, int]) -> tuple[int, int]:
    if 4 * size[0] != 3 * size[1]:
        raise UserError(f"{size[0]} x {size[1]} is not the camera's shape; use 3 to 4, as in 48 x 64 or 120 x 160")
    return size
