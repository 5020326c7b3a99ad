"""Everything that can vary in the Duckie world. Nominal values are those of the official simulator.

Hues are in turns of the colour wheel (0 red, 1/3 green, 2/3 blue). Brightness and saturation run from 0 to 1.
"""

from functools import partial
from math import pi

from anylane.randomization.distributions import log_uniform, normal, uniform
from anylane.randomization.parameters import Parameter
from anylane.worlds.wheeled.parameters import DYNAMICS, START

_visual = partial(Parameter, "visual")
_SHARE, _HUE, _TURN = (0, 1), (-1, 1), (-pi, pi)
_WALLS, _LEDS, _SHADOWS = {"wall_height": 1.5}, {"led_brightness": 1}, {"shadow_depth": 0.7}
_DIM = {"light_brightness": 0.2}

# fmt: off
# Ranges span both the official simulator's own randomization and the calibrations of 137 real cameras.
# The tilt goes lower than theirs, as the horizon in recorded frames does.
CAMERA = (
    _visual("camera_height", "m", 0.108, uniform(0.097, 0.121), (0.03, 0.5), "Height of the lens"),
    _visual("camera_forward", "m", 0.066, uniform(0.052, 0.082), (-0.2, 0.2), "Lens ahead of the axle"),
    _visual("camera_pitch", "rad", 0.3342, uniform(0.13, 0.43), (-0.3, 1.2), "Downward tilt"),
    _visual("camera_yaw", "rad", 0, normal(0, 0.03, chance=0.6), (-0.6, 0.6), "Turn to the right"),
    _visual("camera_roll", "rad", 0, normal(0, 0.02, chance=0.6), (-0.6, 0.6), "Clockwise roll"),
    _visual("camera_shake", "rad", 0, normal(0, 0.004, per="step"), (-0.2, 0.2), "Vibration, added to the tilt"),
    _visual("focal_length", "px", 312.8, log_uniform(235, 420), (120, 1000), "At a width of 640"),
    _visual("lens_distortion", "", 0, uniform(0.2, 0.38, chance=0.55), (0, 0.5), "Barrel distortion (division model)"),
    _visual("lens_centre_x", "px", 0, normal(0, 12, chance=0.5), (-100, 100), "Principal point, right of centre"),
    _visual("lens_centre_y", "px", 0, normal(-7, 17, chance=0.5), (-100, 100), "Principal point, below centre"),
)
TAPE_LAYOUT = (
    _visual("white_width", "m", 0.047, uniform(0.036, 0.058), (0, 0.1), "Width of the white tape"),
    _visual("white_margin", "m", 0, uniform(0, 0.02, chance=0.5), (0, 0.08), "White tape from the tile's edge"),
    _visual("yellow_width", "m", 0.026, uniform(0.019, 0.032), (0, 0.1), "Width of the yellow tape"),
    _visual("yellow_shift", "m", 0, normal(0, 0.004), (-0.05, 0.05), "Yellow tape off the road's middle"),
    _visual("dash_pitch", "m", 0.063, log_uniform(0.05, 0.11), (0.01, 1), "From one dash to the next"),
    _visual("dash_fill", "", 0.7, uniform(0.5, 1, chance=0.7), _SHARE, "Share of the pitch that is tape"),
    _visual("stop_line_depth", "m", 0.029, uniform(0.024, 0.056), (0, 0.1), "Depth of the red tape"),
    _visual("curve_bulge", "", 1, uniform(0, 1.2, chance=0.7), (0, 1.5), "How far a curve's tape bulges past a circle"),
    _visual("curve_facets", "", 1, uniform(0, 1, chance=0.5), _SHARE, "From round curves to straight pieces of tape"),
    _visual("tape_wobble", "m", 0, uniform(0, 0.007, chance=0.6), (0, 0.04), "How crookedly the tape was laid"),
)
SURFACES = (
    _visual("white_brightness", "", 0.78, uniform(0.6, 1), _SHARE, "White tape"),
    _visual("white_warmth", "", 0.02, uniform(-0.1, 0.15), (-0.5, 0.5), "White tape, from bluish to cream"),
    _visual("yellow_hue", "turn", 0.155, uniform(0.075, 0.18), _HUE, "Yellow tape"),
    _visual("yellow_saturation", "", 0.68, uniform(0.35, 1), _SHARE, "Yellow tape"),
    _visual("yellow_brightness", "", 0.78, uniform(0.55, 1), _SHARE, "Yellow tape"),
    _visual("red_hue", "turn", -0.01, uniform(-0.06, 0.04), _HUE, "Red tape"),
    _visual("red_saturation", "", 0.76, uniform(0.55, 1), _SHARE, "Red tape"),
    _visual("red_brightness", "", 0.75, uniform(0.5, 1), _SHARE, "Red tape"),
    _visual("tape_wear", "", 0, uniform(0, 0.5, chance=0.35), _SHARE, "Share of the tape that is scuffed away"),
    _visual("road_hue", "turn", 0.1, uniform(0, 1, chance=0.6), _HUE, "Road"),
    _visual("road_saturation", "", 0.12, uniform(0, 0.25), _SHARE, "Road"),
    _visual("road_brightness", "", 0.21, uniform(0.04, 0.42), _SHARE, "Road"),
    _visual("road_grain", "", 0.12, uniform(0, 0.25), _SHARE, "Contrast of the road's texture"),
    _visual("grain_size", "m", 0.004, log_uniform(0.002, 0.012), (0.001, 0.5), "Texture of the road and verge"),
    _visual("road_stains", "", 0, uniform(0, 0.5, chance=0.4), _SHARE, "Contrast of stains and dust"),
    _visual("tile_contrast", "", 0.12, uniform(0, 0.3), _SHARE, "How much tiles differ in brightness"),
    _visual("tile_seams", "", 0, uniform(-0.7, 0.4, chance=0.5), (-1, 2), "Joints between tiles, dark or light"),
    _visual("verge_hue", "turn", 0.24, uniform(0, 1, chance=0.5), _HUE, "Grass and floor tiles"),
    _visual("verge_saturation", "", 0.62, uniform(0, 0.9), _SHARE, "Grass and floor tiles"),
    _visual("verge_brightness", "", 0.4, uniform(0.05, 0.75), _SHARE, "Grass and floor tiles"),
    _visual("verge_grain", "", 0.6, uniform(0, 0.9), _SHARE, "Contrast of the verge's texture"),
    _visual("floor_hue", "turn", 0.1, uniform(0, 1), _HUE, "Ground beyond the tiles", {"floor_saturation": 0.5}),
    _visual("floor_saturation", "", 0, uniform(0, 0.5), _SHARE, "Ground beyond the tiles"),
    _visual("floor_brightness", "", 0.08, log_uniform(0.04, 0.9), _SHARE, "Ground beyond the tiles"),
    _visual("object_tint", "", 0, uniform(0, 1, chance=0.6), _SHARE, "From objects' own colours to random ones"),
)
ROOM = (
    _visual("sky_hue", "turn", 0.555, uniform(0, 1), _HUE, "Sky or ceiling"),
    _visual("sky_saturation", "", 0.55, uniform(0, 0.7), _SHARE, "Sky or ceiling"),
    _visual("sky_brightness", "", 1, uniform(0.03, 1), _SHARE, "Sky or ceiling"),
    _visual("wall_height", "m", 0, log_uniform(0.1, 3, chance=0.7), (0, 10), "Walls round the town"),
    _visual("wall_distance", "m", 1, log_uniform(0.03, 3), (0, 20), "From the tiles to the walls", _WALLS),
    _visual("wall_hue", "turn", 0.1, uniform(0, 1, chance=0.6), _HUE, "Walls", _WALLS),
    _visual("wall_saturation", "", 0.2, uniform(0, 0.5), _SHARE, "Walls", _WALLS),
    _visual("wall_brightness", "", 0.6, uniform(0.03, 1), _SHARE, "Walls", _WALLS),
    _visual("clutter", "", 0, uniform(0, 0.8, chance=0.7), _SHARE, "Furniture on the walls and lamps overhead"),
    _visual("clutter_size", "m", 0.3, log_uniform(0.08, 0.8), (0.02, 5), "Furniture", _WALLS | {"clutter": 0.5}),
)
LIGHT = (
    _visual("light_brightness", "", 1, log_uniform(0.08, 0.7, chance=0.28), (0, 3), "Room light; low at night"),
    _visual("light_hue", "turn", 0.15, uniform(0, 1), _HUE, "Room light", {"light_saturation": 0.5}),
    _visual("light_saturation", "", 0, uniform(0, 0.9, chance=0.3), _SHARE, "Room light"),
    _visual("light_azimuth", "rad", 2.4, uniform(-pi, pi), _TURN, "Direction to the light, from east"),
    _visual("light_elevation", "rad", 1, uniform(0.15, 1.4), (0, pi / 2), "Height of the light"),
    _visual("light_falloff", "1/m", 0, uniform(0, 0.7, chance=0.5), (0, 3), "Dimming away from the light"),
    _visual("shadow_depth", "", 0, uniform(0.15, 0.95, chance=0.35), _SHARE, "Light lost in shadows"),
    _visual("shadow_size", "m", 0.8, log_uniform(0.25, 2.5), (0.05, 10), "Size of shadows", _SHADOWS),
    _visual("shadow_softness", "", 0.2, log_uniform(0.03, 1), (0.005, 2), "Width of shadows' edges", _SHADOWS),
    _visual("glare", "", 0, uniform(0.1, 0.9, chance=0.4), (0, 3), "The light's reflection on the ground"),
    _visual("glare_size", "rad", 0.6, uniform(0.2, 1), (0.02, 2), "Width of the reflection", {"glare": 0.5}),
    _visual("led_brightness", "", 0, uniform(0.2, 2, chance=0.4), (0, 5), "The robot's front LEDs"),
    _visual("led_reach", "m", 0.25, uniform(0.12, 0.4), (0.02, 3), "Where the LEDs' light has halved", _LEDS),
    _visual("led_focus", "", 0, uniform(0, 1), _SHARE, "The LEDs, from a flood to a spot", _LEDS),
    _visual("led_warmth", "", 0, uniform(-0.5, 0.5), (-1, 1), "The LEDs, from blue to orange", _LEDS),
    _visual("flicker", "", 1, normal(1, 0.015, per="step"), (0, 3), "Factor on the room light"),
)
SENSOR = (
    _visual("exposure", "", 1, log_uniform(0.65, 1.7), (0.02, 10), "Gain on the whole frame"),
    _visual("auto_exposure", "", 0, uniform(0.1, 0.8), _SHARE, "How far gain makes up for the light", _DIM),
    _visual("red_gain", "", 1, log_uniform(0.7, 1.35), (0.1, 4), "White balance"),
    _visual("blue_gain", "", 1, log_uniform(0.6, 1.4), (0.1, 4), "White balance"),
    _visual("contrast", "", 0, uniform(-0.6, 0.8, chance=0.6), (-1, 1), "Tone curve, from lifted to crushed shadows"),
    _visual("haze", "", 0, uniform(0, 0.12, chance=0.25), _SHARE, "Stray light in the lens"),
    _visual("vignette", "", 0, uniform(0, 0.6, chance=0.5), _SHARE, "Light lost in the corners"),
    _visual("noise", "", 0, log_uniform(0.002, 0.035, chance=0.7), (0, 0.5), "Deviation of pixel noise at 120 x 160"),
    _visual("blur", "px", 0, uniform(0, 6, chance=0.5), (0, 30), "Defocus, at a width of 640"),
    _visual("shutter_time", "s", 0, uniform(0, 0.033, chance=0.5), (0, 0.1), "Smears the frame in turns"),
    _visual("bumper_height", "", 0, uniform(0.03, 0.3, chance=0.08), (0, 0.5), "Share of the frame behind the robot"),
    _visual("bumper_brightness", "", 0.9, uniform(0.05, 1), _SHARE, "The robot's bumper", {"bumper_height": 0.2}),
    _visual("smudge_size", "", 0, uniform(0.05, 0.3, chance=0.1), _SHARE, "Width of dirt on the lens, in frame widths"),
)
# fmt: on

# The canonical and segmented renderings keep the scene's geometry and reset its appearance.
APPEARANCE = SURFACES + ROOM + LIGHT + SENSOR
PARAMETERS = CAMERA + TAPE_LAYOUT + APPEARANCE + DYNAMICS + START
