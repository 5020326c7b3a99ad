"""Objects: each part is a unit box, ball or cone, met by a ray that is carried into the part's own space."""

import math

import numpy as np

from anylane.common.compiled import HALF, ONE, TWO, ZERO, Array, Record, f32, i32, pixel, u32
from anylane.worlds.duckie.render.camera import Camera, project
from anylane.worlds.duckie.things import BOX, CONE, FIRST_PART, PARTS
from anylane.worlds.shading import (
    FAR,
    Colour,
    Vector,
    add_scaled,
    blend,
    byte,
    cell_bits,
    dot,
    hsv,
    scale,
    scramble,
)

# A part in view. Its own axes are a (along the object), y (up) and c (across).
SOLID = np.dtype(
    [(name, np.int32) for name in ("top", "bottom", "left", "right", "form")]
    + [(name, np.float32) for name in ("eye_a", "eye_y", "eye_c", "a_x", "a_z", "y_y", "c_x", "c_z")]
    + [(name, np.float32) for name in ("light_a", "light_y", "light_c", "red", "green", "blue", "checks")]
)
OBJECT_CLASS_COLOUR = (ZERO, ZERO, ONE)

_NEAR, _WIDE = f32(0.005), f32(1e4)
_AMBIENT, _DIFFUSE = f32(0.65), f32(0.35)


@pixel
def is_out_of_view(camera: Camera, thing: Record) -> bool:
    """A quick test that errs towards drawing."""
    offset = thing.x - camera.position[0], HALF * thing.height - camera.position[1], thing.z - camera.position[2]
    radius, ahead = thing.radius + HALF * thing.height, dot(offset, camera.forward)
    return abs(dot(offset, camera.right)) - radius > (ahead + radius) * camera.most_across


@pixel
def _slope_range(sides: Vector, side: float, depths: Vector, depth: float, most: float) -> tuple[float, float]:
    """The extremes of side / depth over a box, up to `most`, given its centre and its half axes along both."""
    low, high, any_low, any_high, is_cut = _WIDE, -_WIDE, False, False, False
    for corner in range(8):
        signs = f32(2 * (corner & 1) - 1), f32((corner & 2) - 1), f32((corner & 4) // 2 - 1)
        x, z = side + dot(signs, sides), depth + dot(signs, depths)
        slope = x / max(z, _NEAR)
        low, high = min(low, slope if z > _NEAR else _WIDE), max(high, slope if z > _NEAR else -_WIDE)
        any_low, any_high, is_cut = any_low | (x < ZERO), any_high | (x > ZERO), is_cut | (z <= _NEAR)
    return (-most if is_cut & any_low else max(low, -most)), (most if is_cut & any_high else min(high, most))


@pixel
def _pixel_range(
    camera: Camera, slopes: tuple[float, float], others: tuple[float, float], first: float, size: int
) -> tuple[int, int]:
    """The pixels between two slopes. The lens bends straight edges, most where they cross the image's axis."""
    nearest, farthest = min(max(others[0], ZERO), others[1]), max(abs(others[0]), abs(others[1]))
    low = project(camera, slopes[0], nearest if slopes[0] < ZERO else farthest)
    high = project(camera, slopes[1], nearest if slopes[1] > ZERO else farthest)
    start, stop = (low - first) / camera.pixel_size + f32(0.99), (high - first) / camera.pixel_size + f32(1.01)
    return i32(min(max(start, ZERO), f32(size))), i32(min(max(stop, ZERO), f32(size)))


@pixel
def _set_up(solid: Record, camera: Camera, thing: Record, part: int, height: int, width: int) -> bool:
    """Fill in a part's geometry, and say whether any pixel can show it."""
    along, up, across = (thing.cos, ZERO, -thing.sin), (ZERO, ONE, ZERO), (thing.sin, ZERO, thing.cos)
    half_a = HALF * (PARTS[part, 2] - PARTS[part, 1]) * thing.half_length
    half_y = HALF * (PARTS[part, 4] - PARTS[part, 3]) * thing.height
    half_c = HALF * (PARTS[part, 6] - PARTS[part, 5]) * thing.half_width
    centre = thing.x - camera.position[0], -camera.position[1], thing.z - camera.position[2]
    centre = add_scaled(centre, along, PARTS[part, 1] * thing.half_length + half_a)
    centre = add_scaled(centre, up, PARTS[part, 3] * thing.height + half_y)
    centre = add_scaled(centre, across, PARTS[part, 5] * thing.half_width + half_c)

    axes = scale(along, half_a), scale(up, half_y), scale(across, half_c)
    depths, depth = _components(axes, camera.forward), dot(centre, camera.forward)
    if depth + abs(depths[0]) + abs(depths[1]) + abs(depths[2]) <= _NEAR:
        return False
    side, below = dot(centre, camera.right), dot(centre, camera.down)
    sideways = _slope_range(_components(axes, camera.right), side, depths, depth, camera.most_across)
    downwards = _slope_range(_components(axes, camera.down), below, depths, depth, camera.most_down)
    if sideways[0] > sideways[1] or downwards[0] > downwards[1]:
        return False
    solid.left, solid.right = _pixel_range(camera, sideways, downwards, camera.first_u, width)
    solid.top, solid.bottom = _pixel_range(camera, downwards, sideways, camera.first_v, height)

    solid.form, solid.checks = i32(PARTS[part, 0]), PARTS[part, 10]
    solid.eye_a, solid.eye_y = -dot(centre, along) / half_a, -centre[1] / half_y
    solid.eye_c = -dot(centre, across) / half_c
    solid.a_x, solid.a_z, solid.y_y = along[0] / half_a, along[2] / half_a, ONE / half_y
    solid.c_x, solid.c_z = across[0] / half_c, across[2] / half_c
    return solid.left < solid.right and solid.top < solid.bottom


@pixel
def _components(axes: tuple[Vector, Vector, Vector], direction: Vector) -> Vector:
    return dot(axes[0], direction), dot(axes[1], direction), dot(axes[2], direction)


@pixel
def gather_solids(
    solids: Array, things: Array, town: Record, camera: Camera, to_light: Vector, tint: float, seed: int, flat: bool,
    height: int, width: int,
) -> int:  # fmt: skip
    """Write the parts in view to the front of `solids`, and return how many there are."""
    count = 0
    for index in range(town.things):
        thing = things[town.first_thing + index]
        if is_out_of_view(camera, thing):
            continue
        for part in range(FIRST_PART[thing.kind], FIRST_PART[thing.kind + 1]):
            solid = solids[count]
            if not _set_up(solid, camera, thing, part, height, width):
                continue
            count += 1
            bits = scramble(u32(seed + 64 * index + part))
            own = PARTS[part, 7], PARTS[part, 8], PARTS[part, 9]
            colour = blend(own, hsv(byte(bits, 1), byte(bits, 2), byte(bits, 3)), tint * byte(bits, 0))
            light = scale(to_light, ZERO if flat else _DIFFUSE)
            solid.red, solid.green, solid.blue = scale(OBJECT_CLASS_COLOUR, ONE / _AMBIENT) if flat else colour
            solid.light_a = light[0] * thing.cos - light[2] * thing.sin
            solid.light_y, solid.light_c = light[1], light[0] * thing.sin + light[2] * thing.cos
            solid.checks = ZERO if flat else solid.checks
    return count


# A solid's fields as plain values, which a loop can keep in registers
Shape = tuple[Vector, Vector, Vector, float, Vector, Colour, float]


@pixel
def unpack(solid: Record) -> Shape:
    return (
        (solid.eye_a, solid.eye_y, solid.eye_c),
        (solid.a_x, solid.a_z, solid.y_y),
        (solid.c_x, solid.c_z, ZERO),
        ONE if solid.form == CONE else ZERO,
        (solid.light_a, solid.light_y, solid.light_c),
        (solid.red, solid.green, solid.blue),
        solid.checks,
    )


@pixel
def is_box(solid: Record) -> bool:
    return solid.form == BOX


@pixel
def _own_ray(shape: Shape, direction: Vector) -> Vector:
    (a_x, a_z, y_y), (c_x, c_z, _) = shape[1], shape[2]
    return a_x * direction[0] + a_z * direction[2], y_y * direction[1], c_x * direction[0] + c_z * direction[2]


@pixel
def _slab(eye: float, step: float) -> tuple[float, float]:
    """The depths at which a ray enters and leaves -1 to 1."""
    per_step = ONE / max(abs(step), f32(1e-9))
    middle = (eye if step < ZERO else -eye) * per_step
    return middle - per_step, middle + per_step


@pixel
def meet_box(shape: Shape, direction: Vector) -> tuple[Colour, float]:
    """Colour and depth; the depth is `FAR` for a miss."""
    eye, _, _, _, light, colour, checks = shape
    step = _own_ray(shape, direction)
    (in_a, out_a), (in_y, out_y), (in_c, out_c) = _slab(eye[0], step[0]), _slab(eye[1], step[1]), _slab(eye[2], step[2])
    depth = max(max(in_a, in_y), in_c)
    a, y, c = add_scaled(eye, step, depth)
    lit = light[0] * a if in_a >= depth else light[2] * c if in_c >= depth else light[1] * y
    is_dark = (checks > ZERO) & (
        byte(cell_bits((c if in_a >= depth else a) * checks, y * checks, u32(7)), 3) < f32(0.4)
    )
    is_hit = (depth > ZERO) & (depth <= min(min(out_a, out_y), out_c))
    return scale(colour, (_AMBIENT + lit) * (f32(0.15) if is_dark else ONE)), (depth if is_hit else FAR)


@pixel
def meet_round(shape: Shape, direction: Vector) -> tuple[Colour, float]:
    """The same for a² + c² + square y² + 2 linear y + constant = 0: a ball, or a cone with its tip at y = 1."""
    eye, _, _, cone, light, colour, _ = shape
    square, linear, constant = ONE - f32(1.25) * cone, f32(0.25) * cone, f32(0.75) * cone - ONE
    step = _own_ray(shape, direction)
    first = step[0] * step[0] + step[2] * step[2] + square * step[1] * step[1]
    second = eye[0] * step[0] + eye[2] * step[2] + (square * eye[1] + linear) * step[1]
    third = eye[0] * eye[0] + eye[2] * eye[2] + (square * eye[1] + TWO * linear) * eye[1] + constant
    discriminant = second * second - first * third
    depth = third / max(math.sqrt(max(discriminant, ZERO)) - second, f32(1e-9))
    a, y, c = add_scaled(eye, step, depth)
    lit = dot(light, (a, square * y + linear, c))
    is_hit = (discriminant > ZERO) & (depth > ZERO) & (abs(y) <= ONE)
    return scale(colour, _AMBIENT + lit), (depth if is_hit else FAR)
