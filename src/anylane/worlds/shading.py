"""Small pieces of arithmetic that the renderers share."""

import math

import numpy as np
from numba.extending import overload

from anylane.common.compiled import HALF, ONE, ZERO, Array, f32, i32, pixel, u32, u64

type Vector = tuple[float, float, float]  # x east, y up, z south
type Colour = tuple[float, float, float]

FAR = f32(1000)  # the depth of the sky


def floor(x: float) -> float:
    return f32(math.floor(x))


# On the CPU `math.floor` goes through a 64-bit integer, which does not vectorize, and CUDA lacks `np.floor`.
overload(floor, target="cpu")(lambda x: lambda x: np.floor(x))
overload(floor, target="generic")(lambda x: lambda x: math.floor(x))


@pixel
def saturate(x: float) -> float:
    return min(max(x, ZERO), ONE)


@pixel
def band(distance: float, width: float, footprint: float) -> float:
    """The share of a pixel's footprint that a band covers, whose middle is `distance` away."""
    return saturate(min(HALF * (width + footprint) - abs(distance), width) / footprint)


@pixel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@pixel
def scale(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@pixel
def add_scaled(a: Vector, b: Vector, factor: float) -> Vector:
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@pixel
def blend(a: Colour, b: Colour, share: float) -> Colour:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share, a[2] + (b[2] - a[2]) * share


@pixel
def pick(condition: bool, a: Colour, b: Colour) -> Colour:
    return a[0] if condition else b[0], a[1] if condition else b[1], a[2] if condition else b[2]


@pixel
def _hue_channel(hue: float) -> float:
    return saturate(abs(hue - floor(hue) - HALF) * f32(6) - ONE)


@pixel
def hsv(hue: float, saturation: float, brightness: float) -> Colour:
    pure = _hue_channel(hue), _hue_channel(hue - f32(1 / 3)), _hue_channel(hue - f32(2 / 3))
    return scale(blend((ONE, ONE, ONE), pure, saturation), brightness)


@pixel
def warm_white(warmth: float, brightness: float) -> Colour:
    """White, turned towards orange by a positive warmth and towards blue by a negative one."""
    return scale((ONE + min(warmth, ZERO), ONE - HALF * abs(warmth), ONE - max(warmth, ZERO)), brightness)


# Shifts go through NumPy's functions, since Numba's operators would widen them to 64 bits.
@pixel
def scramble(number: int) -> int:
    bits = u32(u32(number) * u32(0x9E3779B1))
    bits = u32(np.bitwise_xor(bits, np.right_shift(bits, u32(15))) * u32(0x85EBCA6B))
    return np.bitwise_xor(bits, np.right_shift(bits, u32(13)))


@pixel
def grid_bits(a: int, b: int, seed: int) -> int:
    return scramble(u32(u32(a) + np.left_shift(u32(b), u32(13)) + u32(seed)))


@pixel
def cell_bits(a: float, b: float, seed: int) -> int:
    """Random bits that are constant over each unit square of the (a, b) plane."""
    return grid_bits(i32(floor(a)), i32(floor(b)), seed)


@pixel
def byte(bits: int, index: int) -> float:
    """One of the four bytes of `bits`, from 0 to 1."""
    return f32(i32(np.bitwise_and(np.right_shift(u32(bits), u32(8 * index)), u32(255)))) * f32(1 / 255)


@pixel
def put_pixel(out: Array, start: int, packed: int) -> None:
    """Into a flattened frame, from an integer whose lowest byte is red."""
    at = u64(start)
    out[at], out[at + u64(1)], out[at + u64(2)] = packed & 255, packed >> 8 & 255, packed >> 16


@pixel
def wave(x: float) -> float:
    """Close to a sine with period 1, and much cheaper."""
    phase = x - floor(x) - HALF
    return phase * (f32(16) * abs(phase) - f32(8))


@pixel
def blotches(a: float, b: float) -> float:
    """A smooth pattern from -1 to 1, with features about half a unit across and no visible period."""
    first = wave(f32(0.83) * a + f32(0.3) * wave(f32(0.41) * b))
    return HALF * (first + wave(f32(0.67) * b + f32(0.37) * a + f32(0.15) * first))
