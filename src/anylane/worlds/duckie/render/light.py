"""Room light, shadows, glare and the robot's LEDs, applied to whatever a pixel shows."""

import math
from typing import NamedTuple

from anylane.common.compiled import HALF, ONE, TWO, ZERO, Record, f32, pixel
from anylane.worlds.duckie.render.camera import Camera
from anylane.worlds.shading import (
    FAR,
    Colour,
    Vector,
    add_scaled,
    blotches,
    byte,
    dot,
    hsv,
    saturate,
    scale,
    warm_white,
)

_RANGE = f32(3)  # m; farther points are lit as if they were this far


class Light(NamedTuple):
    colour: Colour
    towards: Vector
    falloff: float
    shadow_depth: float
    shadow_frequency: float
    shadow_sharpness: float
    shadow_shift: float
    glare: float
    per_glare_size: float
    led: Colour
    per_led_reach_squared: float
    led_focus: float


@pixel
def make_light(p: Record, seed: int) -> Light:
    level = math.cos(p.light_elevation)
    return Light(
        hsv(p.light_hue, p.light_saturation, p.light_brightness * p.flicker),
        (level * math.cos(p.light_azimuth), math.sin(p.light_elevation), -level * math.sin(p.light_azimuth)),
        p.light_falloff,
        p.shadow_depth,
        HALF / p.shadow_size,
        ONE / p.shadow_softness,
        f32(20) * byte(seed, 2),
        p.glare,
        ONE / (ONE - math.cos(p.glare_size)),
        warm_white(p.led_warmth, p.led_brightness),
        ONE / (p.led_reach * p.led_reach),
        f32(12) * p.led_focus,
    )


@pixel
def is_even(p: Record) -> bool:
    """Whether the light is the same everywhere, so that one factor on the frame does for this stage."""
    return p.light_falloff == 0 and p.shadow_depth == 0 and p.glare == 0 and p.led_brightness == 0


@pixel
def shadow(light: Light, camera: Camera, direction: Vector, depth: float) -> float:
    """The share of the room light that arrives."""
    x, y, z = add_scaled(camera.position, direction, min(depth, _RANGE))
    a, b = x - y * light.towards[0], z - y * light.towards[2]
    cover = blotches(a * light.shadow_frequency + light.shadow_shift, b * light.shadow_frequency - light.shadow_shift)
    return ONE - light.shadow_depth * saturate(cover * light.shadow_sharpness) if depth < FAR else ONE


@pixel
def with_glare(light: Light, camera: Camera, direction: Vector, depth: float, colour: Colour) -> Colour:
    mirrored = dot((direction[0], -direction[1], direction[2]), light.towards) / math.sqrt(dot(direction, direction))
    lobe = max(ONE - (ONE - mirrored) * light.per_glare_size, ZERO)
    is_ground = camera.position[1] + depth * direction[1] < f32(0.001)
    return add_scaled(colour, (ONE, ONE, ONE), light.glare * lobe * lobe if is_ground else ZERO)


@pixel
def led_light(light: Light, camera: Camera, direction: Vector, depth: float) -> float:
    """The share of the LEDs' light that arrives: less to the sides, and less with distance."""
    ahead, squared = dot(direction, camera.forward), dot(direction, direction)
    aside = light.led_focus * dot(direction, camera.right) ** 2
    return ahead * ahead / ((squared + aside) * (ONE + depth * depth * squared * light.per_led_reach_squared))


@pixel
def lit(light: Light, direction: Vector, depth: float, colour: Colour, unshadowed: float, led: float) -> Colour:
    nearer = min(depth, _RANGE) * light.falloff * (direction[0] * light.towards[0] + direction[2] * light.towards[2])
    red, green, blue = add_scaled(
        scale(light.led, led), light.colour, unshadowed * min(max(ONE + nearer, f32(0.2)), TWO)
    )
    return colour[0] * red, colour[1] * green, colour[2] * blue
