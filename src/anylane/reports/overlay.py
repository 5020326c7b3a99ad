"""Draws an estimate of the lane, and the steering, on a camera frame."""

import math
from types import SimpleNamespace

import numpy as np
from PIL import Image, ImageDraw

from anylane.common.compiled import Array, Record
from anylane.worlds.duckie.render.camera import make_camera, project
from anylane.worlds.shading import add_scaled, dot
from anylane.worlds.wheeled.columns import LOOKAHEAD

ESTIMATE, _STEERING, OUTLINE = (0, 255, 200), (255, 120, 255), (0, 0, 0)
_AT_ORIGIN = SimpleNamespace(view_x=0.0, view_z=0.0, view_heading=0.0)


def draw_estimate(frame: Array, lane: Array | None, camera: Record, duties: Array | None = None) -> Array:
    """`lane` is an estimate in SI units, and `camera` holds the parameters of the camera that took the frame."""
    picture = Image.fromarray(frame)
    canvas, (height, width) = ImageDraw.Draw(picture), frame.shape[:2]
    if lane is not None:
        points = _to_pixels(_centre_line(lane), camera, height, width)
        canvas.line(points, ESTIMATE, width=max(2, width // 130), joint="curve")
        for point in points:
            canvas.circle(point, width / 90, ESTIMATE, OUTLINE)
        text = f"{100 * lane[0]:+.1f} cm  {math.degrees(lane[1]):+.0f}°"
        canvas.rectangle((0, 0, 0.34 * width, 0.06 * width), OUTLINE)
        canvas.text((3, 1), text, ESTIMATE, font_size=round(0.045 * width))
    if duties is not None:
        middle, bottom = width / 2, height - 6
        canvas.line([(middle, bottom), (middle + middle * float(duties[0] - duties[1]) / 1.4, bottom)], _STEERING, 6)
    return np.asarray(picture)


def _centre_line(lane: Array) -> list[tuple[float, float]]:
    """(forward, right) of the look-ahead points. How far forward follows from their spacing along the lane."""
    offset, angle = lane[:2]
    rights = np.array([-offset * math.cos(angle), *lane[2:]])
    advances = np.sqrt(np.maximum(np.diff([0, *LOOKAHEAD]) ** 2 - np.diff(rights) ** 2, 0))
    return list(zip(np.cumsum(advances) - offset * math.sin(angle), rights[1:], strict=True))


def _to_pixels(points: list[tuple[float, float]], drawn: Record, height: int, width: int) -> list[tuple[float, float]]:
    camera, pixels = make_camera(drawn, _AT_ORIGIN, height, width), []
    for forward, right in points:
        offset = add_scaled((forward, 0.0, right), camera.position, -1.0)
        depth = max(dot(offset, camera.forward), 1e-3)
        across, down = dot(offset, camera.right) / depth, dot(offset, camera.down) / depth
        u, v = project(camera, across, down) - camera.first_u, project(camera, down, across) - camera.first_v
        pixels.append((float(u / camera.pixel_size), float(v / camera.pixel_size)))
    return pixels
