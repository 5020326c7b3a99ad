"""From light to bytes: obstructions, vignette, exposure, white balance, tone curve and noise."""

import math
from typing import NamedTuple

from anylane.common.compiled import HALF, ONE, TWO, ZERO, Record, f32, i32, pixel
from anylane.worlds.duckie.render.camera import HALF_WIDTH, Camera, image_point
from anylane.worlds.shading import (
    Colour,
    Vector,
    add_scaled,
    blend,
    byte,
    grid_bits,
    pick,
    saturate,
    scale,
    scramble,
    warm_white,
)

MAX_SMEAR = 16  # pixels to either side


class Sensor(NamedTuple):
    gain: Colour
    haze: float
    vignette: float
    contrast: float
    noise: float
    seed: int
    bumper: Colour
    bumper_top: float  # at the sides
    bumper_bend: float
    smudge: Vector  # u, v and one over its radius squared
    smudge_colour: Colour
    # Blur is a tap to each side. Along a row, the taps move apart as it grows.
    vertical_blur: float
    horizontal_blur: float
    tap_distance: int


@pixel
def make_sensor(
    p: Record, robot: Record, camera: Camera, light: Colour, seed: int, noise_seed: int, height: int, width: int
) -> Sensor:
    defocus = p.blur / (HALF_WIDTH * camera.pixel_size)
    smear = abs(f32(robot.view_turn_rate)) * p.shutter_time * camera.focal / camera.pixel_size
    variance = (defocus * defocus + smear * smear) * f32(1 / 12)  # of boxes that wide, in pixels
    distance = min(i32(math.sqrt(f32(1.5) * variance)) + 1, MAX_SMEAR)
    metered = max(p.light_brightness + f32(0.4) * p.led_brightness, f32(0.01))
    exposure, dirt = p.exposure * math.exp(-p.auto_exposure * math.log(metered)), scramble(seed)
    return Sensor(
        scale((light[0] * p.red_gain, light[1], light[2] * p.blue_gain), exposure),
        p.haze,
        p.vignette * f32(1 / 1.56),  # the squared distance of a corner
        p.contrast,
        # The sum of two uniform numbers has a deviation of 1/√6, and larger pixels average more of it away.
        p.noise * f32(6**0.5) * f32(width / 160),
        noise_seed,
        (p.bumper_brightness, p.bumper_brightness, p.bumper_brightness),
        camera.first_v + (f32(height) * (ONE - p.bumper_height) - HALF) * camera.pixel_size,
        f32(0.7) * p.bumper_height,
        (TWO * byte(dirt, 0) - ONE, byte(dirt, 1) - f32(0.3), ONE / max(p.smudge_size * p.smudge_size, f32(1e-12))),
        warm_white(f32(0.5) * byte(dirt, 2), byte(dirt, 3) * byte(dirt, 3)),
        min(defocus * defocus * f32(1 / 24), f32(1 / 3)),
        min(HALF * variance / f32(distance * distance), f32(1 / 3)),
        distance,
    )


@pixel
def is_linear(p: Record) -> bool:
    """Whether `expose` alone does for `develop`."""
    return p.haze == 0 and p.vignette == 0 and p.contrast == 0 and p.noise == 0


@pixel
def is_obstructed(p: Record) -> bool:
    return p.bumper_height > 0 or p.smudge_size > 0


@pixel
def obstructed(sensor: Sensor, camera: Camera, row: int, column: int, colour: Colour) -> Colour:
    """By the robot's own bumper, and by dirt on the lens."""
    u, v = image_point(camera, row, column)
    colour = pick(v + sensor.bumper_bend * (u * u - ONE) > sensor.bumper_top, sensor.bumper, colour)
    across, down = u - sensor.smudge[0], v - sensor.smudge[1]
    return blend(
        colour, sensor.smudge_colour, saturate(f32(3) * (ONE - (across * across + down * down) * sensor.smudge[2]))
    )


@pixel
def three_taps(before: Colour, middle: Colour, after: Colour, weight: float) -> Colour:
    return add_scaled(add_scaled(scale(middle, ONE - TWO * weight), before, weight), after, weight)


@pixel
def expose(sensor: Sensor, colour: Colour) -> Colour:
    return colour[0] * sensor.gain[0], colour[1] * sensor.gain[1], colour[2] * sensor.gain[2]


@pixel
def _tone(sensor: Sensor, value: float) -> float:
    value = min(value + sensor.haze, ONE)
    return value - sensor.contrast * value * (ONE - value)


@pixel
def develop(sensor: Sensor, camera: Camera, row: int, column: int, colour: Colour) -> Colour:
    u, v = image_point(camera, row, column)
    red, green, blue = scale(expose(sensor, colour), max(ONE - sensor.vignette * (u * u + v * v), ZERO))
    bits = grid_bits(column, row, sensor.seed)
    shared = byte(bits, 0) - ONE
    return (
        _tone(sensor, red) + sensor.noise * (shared + byte(bits, 1)),
        _tone(sensor, green) + sensor.noise * (shared + byte(bits, 2)),
        _tone(sensor, blue) + sensor.noise * (shared + byte(bits, 3)),
    )


@pixel
def to_byte(value: float) -> int:
    return i32(min(max(value * f32(255) + HALF, ZERO), f32(255)))  # in this order, a gain before it costs nothing
