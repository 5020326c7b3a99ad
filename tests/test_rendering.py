import math

import at_the_limits
import numpy as np
import pytest
from helpers import RING_YAML, TILE, hold, on_straight, ring, started
from hypothesis import given
from hypothesis import strategies as st

from anylane.worlds.duckie.maps import Thing
from anylane.worlds.duckie.parameters import PARAMETERS

LANE_Z = 2.7 * TILE
CLASS_COLOURS = {
    "background": (255, 0, 255),
    "off_road": (0, 255, 0),
    "road": (0, 0, 0),
    "white": (255, 255, 255),
    "yellow": (255, 255, 0),
    "red": (255, 0, 0),
    "object": (0, 0, 255),
}


def classes(world, size=(480, 640)):
    picture = world.render(world.all, "segmented", size)[0]
    return {name: (picture == colour).all(axis=-1) for name, colour in CLASS_COLOURS.items()}


def pinhole(forward, right, up=0.0):
    """(row, column) in the official camera, for a point measured from the axle."""
    pitch, ahead, below = math.radians(19.15), forward - 0.066, 0.108 - up
    depth = ahead * math.cos(pitch) + below * math.sin(pitch)
    down = below * math.cos(pitch) - ahead * math.sin(pitch)
    return int(240 + 312.8 * down / depth), int(320 + 312.8 * right / depth)


def test_markings_are_where_the_official_camera_sees_them():
    seen = classes(on_straight())
    assert seen["background"][:, 5].sum() in (131, 132)  # the horizon
    row, inner = pinhole(0.4, 0.3 * TILE - 0.047)
    _, outer = pinhole(0.4, 0.3 * TILE)
    tape = 320 + np.flatnonzero(seen["white"][row, 320:])
    assert (tape[0], tape[-1]) == pytest.approx((inner, outer), abs=2)
    dashes = [seen["yellow"][pinhole(forward, -0.2 * TILE)] for forward in np.linspace(0.33, 0.33 + 3 * 0.063, 200)]
    assert np.mean(dashes) == pytest.approx(0.7, abs=0.06)
    assert seen["road"][pinhole(0.3, 0)]


def test_frames_are_rgb():
    frame = on_straight().observe(np.arange(1))[0]
    assert frame[0, 0].tolist() == pytest.approx([115, 209, 255], abs=2)  # the official sky


def test_the_lens_follows_a_real_calibration():
    """The fleet's median: f = 338, k1 = -0.289 and k2 = 0.064 in OpenCV's model."""
    for slope in (0.3, 0.7, 1.1):
        pole = Thing("building", 1.5 * TILE + 0.066 + 0.3, LANE_Z + 0.3 * slope, 0, 0.006)
        lens = {"focal_length": 338, "lens_distortion": 0.315, "camera_pitch": 0, "camera_height": 0.03}
        column = np.argwhere(classes(on_straight(things=[pole], randomization=lens))["object"])[:, 1].mean()
        squared = slope**2 + 0.09**2
        assert column == pytest.approx(320 + 338 * slope * (1 - 0.289 * squared + 0.064 * squared**2), abs=5)


def test_near_objects_hide_far_ones_in_any_order():
    cone, carton = Thing("cone", 1.5 * TILE + 0.4, LANE_Z, 0, 0.08), Thing("carton", 1.5 * TILE + 0.8, LANE_Z, 0, 0.3)
    worlds = [
        on_straight(things=things, size=(480, 640)) for things in ([cone, carton], [carton, cone], [cone], [carton])
    ]
    both, swapped, near, far = (world.observe(world.all)[0] for world in worlds)
    tip = pinhole(0.4, 0, 0.07)
    assert np.array_equal(both, swapped)
    assert both[tip].tolist() == near[tip].tolist() != far[tip].tolist()
    assert classes(worlds[3])["object"][tip]


@given(st.floats(-0.3, 0.8), st.floats(0.14, 0.6), st.floats(0, 0.45), st.sampled_from([-1, 1]))
def test_culling_never_cuts_an_object(ahead, aside, distortion, side):
    """Against a box intersected with every ray, in plain NumPy."""
    box = Thing("carton", 1.5 * TILE + 0.066 + ahead, LANE_Z + side * aside, 0, 0.2)
    drawn = classes(on_straight(things=[box], randomization={"lens_distortion": distortion}), (60, 80))["object"]
    u, v = np.meshgrid((np.arange(80) - 39.5) / 40, (np.arange(60) - 29.5) / 40)
    w, cos, sin = 312.8 / 320 * (1 - distortion * (u * u + v * v)), math.cos(0.3342), math.sin(0.3342)
    rays = np.stack([w * cos - v * sin, -w * sin - v * cos, u], axis=-1)
    centre, half = np.array([ahead, 0.1 - 0.108, side * aside]), np.array([0.1, 0.1, 0.06])
    ends = np.stack([(centre - half) / rays, (centre + half) / rays])
    enters, leaves = ends.min(axis=0).max(axis=-1), ends.max(axis=0).min(axis=-1)
    assert (drawn != ((enters > 0) & (enters < leaves))).sum() <= 3


def test_the_three_renderings_are_aligned():
    world = started(32, randomization="visual")
    geometry = world.sampler.records.copy()
    canonical, segmented, randomized = (
        world.render(world.all, name) for name in ("canonical", "segmented", "randomized")
    )
    assert np.array_equal(world.sampler.records, geometry)
    assert (segmented[..., None, :] == list(CLASS_COLOURS.values())).all(axis=-1).any(axis=-1).mean() > 0.9999
    white, road = ((segmented == CLASS_COLOURS[name]).all(axis=-1)[:, 60:] for name in ("white", "road"))
    assert (canonical[:, 60:][white].min(axis=-1) > 110).mean() > 0.99
    assert (canonical[:, 60:][road].max(axis=-1) < 140).mean() > 0.99
    brighter = [
        frame[60:][w].mean() > frame[60:][r].mean() for frame, w, r in zip(randomized, white, road, strict=True)
    ]
    assert np.mean(brighter) > 0.9


def test_the_view_from_above_shows_the_robot_with_north_up():
    world = started(map=ring(pose=(1.5 * TILE, LANE_Z, 0)))
    picture = world.render(world.all, "top_down", (312, 312))[0].astype(int)
    robot = np.argwhere((picture[..., 0] > 120) & (picture[..., 1] < 40)).mean(axis=0)
    assert robot == pytest.approx([6 + 270, 156], abs=4)  # 100 px a tile, with a margin of 6


@pytest.mark.parametrize("size", [(8, 8), (37, 53), (160, 120), (90, 320)])
def test_any_frame_size_keeps_square_pixels(size):
    world = on_straight(size=size)
    assert world.observe(world.all).shape == (1, *world.observation_space.shape) == (1, *size, 3)
    horizon = size[0] / 2 - 108.6 * size[1] / 640
    assert classes(world, size)["background"][:, 0].sum() == pytest.approx(max(horizon, 0), abs=1)


def test_cropping_changes_no_pixel():
    world = started(32, randomization="all")
    assert np.array_equal(world.render(world.all, "randomized", top=40), world.observe(world.all)[:, 40:])


def test_a_small_frame_is_close_to_a_large_one_scaled_down():
    world = started(16)
    large = world.render(world.all, "canonical", (480, 640)).reshape(16, 48, 10, 64, 10, 3).mean(axis=(2, 4))
    assert abs(world.render(world.all, "canonical", (48, 64)) - large)[:, 24:].mean() < 2.5


@pytest.mark.parametrize("parameter", PARAMETERS, ids=lambda parameter: parameter.name)
def test_no_parameter_is_dead(parameter):
    first, second = parameter.default.values[0], parameter.default.values[-1]
    ends = (first - 2 * second, first + 2 * second) if parameter.default.kind == "normal" else (first, second)
    if parameter.limits in ((-1, 1), (-math.pi, math.pi)):
        ends = (ends[0], sum(ends) / 2)  # the ends of a circle are the same place
    needs = parameter.needs
    if parameter.name == "symmetric_motors":
        needs, ends = {"right_motor_speed": 0.7}, (0, {"choice": [1, 1]})
    results = []
    for value in ends:
        world = started(12, randomization={**needs, parameter.name: value})
        hold(world, 0.1, 12)
        results.append((world.observe(world.all), world.labels))
    assert (results[0][0] != results[1][0]).any()
    assert (results[0][1] != results[1][1]).any() == (
        parameter.group != "visual" and parameter.name not in ("camera_latency", "frame_drops")
    )


def test_extreme_parameters_and_poses_give_finite_values_and_an_end():
    at_the_limits.drive_duckie()


def test_asphalt_that_is_no_road_is_segmented_as_off_road(tmp_path):
    pictures = []
    for filling in ("grass", "asphalt"):
        (path := tmp_path / f"{filling}.yaml").write_text(RING_YAML.replace("grass", filling))
        pictures.append(started(8, map=path, observation="segmented").observe(np.arange(8)))
    assert np.array_equal(*pictures)
