"""From Duckietown's calibration files to ranges of our camera that are centred on that one."""

import os
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from anylane.common.compiled import Array
from anylane.common.documents import read_yaml
from anylane.common.errors import UserError, match_keys, within
from anylane.onboard.folders import user_path
from anylane.randomization.distributions import normal
from anylane.worlds.duckie.parameters import CAMERA

_LENS, _POSE = "camera_intrinsic", "camera_extrinsic"
# What calibration gets wrong, and a mount gives way
_DEVIATIONS = {
    **{"focal_length": 10, "lens_distortion": 0.02, "lens_centre_x": 6, "lens_centre_y": 6},
    **{"camera_height": 0.004, "camera_forward": 0.005, "camera_pitch": 0.04, "camera_yaw": 0.02, "camera_roll": 0.015},
}
_MOST_MISS = 0.03  # of a ray's slope; about 10 pixels
_UNREAD = ["camera_name", "rectification_matrix"]


class _Matrix(BaseModel):
    data: list[FiniteFloat]


class _Lens(BaseModel):
    image_width: PositiveInt
    image_height: PositiveInt
    camera_matrix: _Matrix
    distortion_model: str
    distortion_coefficients: _Matrix
    projection_matrix: _Matrix


class _Pose(BaseModel):
    homography: Annotated[list[FiniteFloat], Field(min_length=9, max_length=9)]


def read_calibration(path: str | os.PathLike[str]) -> dict[str, float]:
    """Values of our camera's parameters. Without an extrinsic file, only those of the lens."""
    lens_file, pose_file = _find(user_path(path))
    content = read_yaml(lens_file)
    with within(lens_file):
        lens = _Lens.model_validate(_folded(match_keys(content, [*_Lens.model_fields, *_UNREAD])))
        values = _checked(_fit_lens(lens))
    if pose_file:
        content = read_yaml(pose_file)
        with within(pose_file):
            if isinstance(content, dict) and "version" in content:
                raise UserError(f"its newer format cannot be read; for the lens alone, give a copy of the {_LENS} file")
            homography = _Pose.model_validate(match_keys(content, _Pose.model_fields)).homography
            values |= _checked(_fit_pose(np.reshape(homography, (3, 3)), _numbers(lens, "projection_matrix", 12)))
    return values


def camera_ranges(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A layer of randomization."""
    return {name: normal(value, _DEVIATIONS[name]).written() for name, value in read_calibration(path).items()}


def _find(path: Path) -> tuple[Path, Path | None]:
    """A robot keeps its two files under one name in two folders."""
    if not path.exists():
        raise UserError(f"{path} does not exist")
    if path.is_dir():
        folder = path / _LENS if (path / _LENS).is_dir() else path
        files = _yaml_files(folder)
        files = [each for each in files if each.stem != "default"] or files
        if len(files) != 1:
            found = f"several robots, {', '.join(each.stem for each in files[:8])}; name one's file"
            raise UserError(f"{folder} holds {found if files else f'no {_LENS}/NAME.yaml'}")
        path = files[0]
    if path.absolute().parent.name not in (_LENS, _POSE, "kinematics"):
        return path, None
    lens, pose = (_namesake(path, path.absolute().parent.with_name(folder)) for folder in (_LENS, _POSE))
    return lens, pose if pose.exists() else None


def _namesake(file: Path, folder: Path) -> Path:
    """In any letter case, and with either suffix."""
    alike = (each for each in _yaml_files(folder) if each.stem.casefold() == file.stem.casefold())
    return same if (same := folder / file.name).exists() else next(alike, same)


def _yaml_files(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("[!.]*") if each.suffix.lower() in (".yaml", ".yml"))


def _folded(lens: dict[str, Any]) -> dict[str, Any]:
    matrices = {name: each for name, each in lens.items() if hasattr(each, "items")}
    return lens | {name: match_keys(each, ["rows", "cols", "data"]) for name, each in matrices.items()}


def _numbers(lens: _Lens, name: str, count: int) -> Array:
    if len(numbers := getattr(lens, name).data) != count:
        raise UserError(f"{name} needs {count} numbers, not {len(numbers)}; write decimals with a point")
    return np.array(numbers)


def _checked(values: dict[str, float]) -> dict[str, float]:
    for each in CAMERA:
        if each.name in values and not each.limits[0] <= values[each.name] <= each.limits[1]:
            low, high = each.limits
            raise UserError(
                f"it gives a {each.name} of {values[each.name]:.3g}, outside {low:g} to {high:g}; recalibrate"
            )
    return {name: float(f"{value:.4g}") for name, value in values.items()}


def _fit_lens(lens: _Lens) -> dict[str, float]:
    """Our division model, fitted to the rays that OpenCV's polynomial puts inside the frame."""
    if lens.distortion_model.strip().lower() != "plumb_bob":
        raise UserError(f"its distortion_model is {lens.distortion_model}, and only plumb_bob can be read")
    if 3 * lens.image_width != 4 * lens.image_height:
        raise UserError(f"{lens.image_width} x {lens.image_height} is not the camera's shape, 4 to 3")
    fx, _, cx, _, fy, cy, *_ = _numbers(lens, "camera_matrix", 9) * 640 / lens.image_width
    k1, k2, _, _, k3 = _numbers(lens, "distortion_coefficients", 5)
    if min(fx, fy) <= 0:
        raise UserError("its focal length is not positive; recalibrate")
    slopes = np.linspace(0.02, 3, 300)
    radii = (fx + fy) / 2 / 320 * slopes * (1 + k1 * slopes**2 + k2 * slopes**4 + k3 * slopes**6)
    # Towards the corners, where no chessboard was, the polynomial may fold back or run away.
    is_seen = np.logical_and.accumulate((radii < 1) & (np.gradient(radii) > 0))
    if is_seen.sum() < 10:
        raise UserError("its distortion is that of no lens; recalibrate")
    angles, radii = np.arctan(slopes[is_seen]), radii[is_seen]
    focal, distortion = least_squares(
        lambda lens: np.arctan2(radii, lens[0] * (1 - lens[1] * radii**2)) - angles, (1, 0.2), bounds=((0, 0), np.inf)
    ).x
    return {
        "focal_length": 320 * focal,
        "lens_distortion": distortion,
        "lens_centre_x": cx - 319.5,
        "lens_centre_y": cy - 239.5,
    }


def _fit_pose(homography: Array, projection: Array) -> dict[str, float]:
    """The homography takes rectified pixels to the ground, with x forward and y to the left."""
    rays_to_ground = homography @ projection.reshape(3, 4)[:, :3]
    if not np.linalg.cond(rays_to_ground) < 1e9:
        raise UserError("its homography is singular; recalibrate")
    # Nine numbers are too many for a pose, so they agree only on the stretch of road just ahead.
    forward, left = (each.ravel() for each in np.meshgrid(np.linspace(0.15, 0.45, 7), np.linspace(-0.12, 0.12, 7)))
    rays = np.linalg.solve(rays_to_ground, [forward, left, np.ones_like(left)])

    def misses(pose: Array) -> Array:
        height, ahead, pitch, yaw, roll, aside = pose
        # The camera's axes before it turns: right, down and forward
        offsets = np.column_stack([aside - left, np.full_like(left, height), forward - ahead])
        seen = Rotation.from_euler("YXZ", [yaw, -pitch, roll]).apply(offsets, inverse=True).T
        return (seen[:2] / seen[2] - rays[:2] / rays[2]).ravel()

    best = least_squares(misses, (0.1, 0.06, 0.3, 0, 0, 0))
    if np.abs(best.fun).mean() > _MOST_MISS:
        raise UserError("its homography fits no pose of this lens; recalibrate")
    return dict(
        zip(("camera_height", "camera_forward", "camera_pitch", "camera_yaw", "camera_roll"), best.x, strict=False)
    )
