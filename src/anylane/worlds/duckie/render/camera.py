"""The camera's pose and lens.

Image coordinates (u, v) run right and down from the principal point, in half widths of the frame. The lens is the
division model: the ray of a pixel is (u, v, focal * (1 - distortion * (u² + v²))), which needs no iteration either way.
"""

import math
from typing import NamedTuple

from anylane.common.compiled import HALF, ONE, TWO, ZERO, Record, f32, pixel
from anylane.worlds.shading import Vector, add_scaled, scale

HALF_WIDTH = f32(320)  # parameters in pixels refer to a frame 640 wide


class Camera(NamedTuple):
    position: Vector
    right: Vector
    down: Vector
    forward: Vector
    focal: float
    distortion: float
    pixel_size: float
    first_u: float
    first_v: float
    # The steepest rays of the frame, as sideways and as downwards travel for each unit forward
    most_across: float
    most_down: float


@pixel
def make_camera(p: Record, robot: Record, height: int, width: int) -> Camera:
    heading, pitch = robot.view_heading - p.camera_yaw, p.camera_pitch + p.camera_shake
    level = f32(math.cos(heading)), ZERO, f32(-math.sin(heading))
    side, up = (-level[2], ZERO, level[0]), (ZERO, ONE, ZERO)
    forward = add_scaled(scale(level, math.cos(pitch)), up, -math.sin(pitch))
    below = add_scaled(scale(level, -math.sin(pitch)), up, -math.cos(pitch))
    cos, sin = math.cos(p.camera_roll), math.sin(p.camera_roll)
    x = f32(robot.view_x + p.camera_forward * math.cos(robot.view_heading))
    z = f32(robot.view_z - p.camera_forward * math.sin(robot.view_heading))
    pixel_size = TWO / f32(width)
    half_width, half_height = HALF * f32(width - 1) * pixel_size, HALF * f32(height - 1) * pixel_size
    edge_u, edge_v = half_width + abs(p.lens_centre_x) / HALF_WIDTH, half_height + abs(p.lens_centre_y) / HALF_WIDTH
    focal = p.focal_length / HALF_WIDTH
    corner_depth = max(focal * (ONE - p.lens_distortion * (edge_u * edge_u + edge_v * edge_v)), f32(1e-3))
    return Camera(
        (x, p.camera_height, z),
        add_scaled(scale(side, cos), below, sin),
        add_scaled(scale(below, cos), side, -sin),
        forward,
        focal,
        p.lens_distortion,
        pixel_size,
        -half_width - p.lens_centre_x / HALF_WIDTH,
        -half_height - p.lens_centre_y / HALF_WIDTH,
        edge_u / corner_depth,
        edge_v / corner_depth,
    )


@pixel
def image_point(camera: Camera, row: int, column: int) -> tuple[float, float]:
    return camera.first_u + f32(column) * camera.pixel_size, camera.first_v + f32(row) * camera.pixel_size


@pixel
def column_part(camera: Camera, column: int) -> Vector:
    """Of a ray. The rest depends on its row alone, so a frame needs this only once for each column."""
    u, _ = image_point(camera, 0, column)
    return add_scaled(scale(camera.right, u), camera.forward, camera.focal * (ONE - camera.distortion * u * u))


@pixel
def row_part(camera: Camera, row: int) -> Vector:
    _, v = image_point(camera, row, 0)
    return add_scaled(scale(camera.down, v), camera.forward, -camera.focal * camera.distortion * v * v)


@pixel
def ray(camera: Camera, row: int, column: int) -> Vector:
    """Not normalized. Depths are multiples of it."""
    return add_scaled(column_part(camera, column), row_part(camera, row), ONE)


@pixel
def row_meets_ground(camera: Camera, row: int, width: int) -> bool:
    """A ray's climb is a parabola along the row, so it is lowest at an end or at the vertex."""
    bend = -TWO * camera.focal * camera.distortion * camera.forward[1]
    vertex = (-camera.right[1] / max(bend, f32(1e-6)) - camera.first_u) / camera.pixel_size
    column = int(min(max(vertex, ZERO), f32(width - 1)))
    return min(min(ray(camera, row, 0)[1], ray(camera, row, width - 1)[1]), ray(camera, row, column)[1]) < ZERO


@pixel
def project(camera: Camera, slope: float, other_slope: float) -> float:
    """The image coordinate of the ray with this slope along its axis and `other_slope` along the other."""
    spread = f32(4) * camera.distortion * camera.focal * camera.focal * (slope * slope + other_slope * other_slope)
    return TWO * camera.focal * slope / (ONE + math.sqrt(ONE + spread))
