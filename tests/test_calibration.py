import csv
import math

import numpy as np
import pytest
import yaml

import anylane
from anylane.common.errors import UserError
from anylane.reports.lanes import camera_of
from anylane.runs.calibration import read_calibration
from anylane.worlds.duckie.render.camera import make_camera, ray

POSE = {"camera_height": 0.11, "camera_forward": 0.07, "camera_pitch": 0.3, "camera_yaw": 0.04, "camera_roll": -0.03}
LENS = {
    "image_width": 640,
    "image_height": 480,
    "camera_matrix": {"rows": 3, "cols": 3, "data": [330, 0, 310, 0, 330, 225, 0, 0, 1]},
    "distortion_model": "plumb_bob",
    "distortion_coefficients": {"data": [-0.28, 0.06, 0, 0, 0]},
    "projection_matrix": {"data": [240, 0, 318, 0, 0, 270, 222, 0, 0, 0, 1, 0]},
}


def our_camera(values):
    return make_camera(camera_of(values), np.rec.array((0, 0, 0), names="view_x,view_z,view_heading"), 480, 640)


def write(folder, name="bot", **lens):
    camera = our_camera(POSE)
    axes = np.array([camera.right, camera.down, camera.forward])
    # Our world has x forward, y up and z to the right; the ground's has y to the left.
    to_rays = axes @ np.column_stack([(1, 0, 0), (0, 0, -1), -np.array(camera.position)])
    homography = np.linalg.inv(np.reshape(LENS["projection_matrix"]["data"], (3, 4))[:, :3] @ to_rays)
    for kind, content in {"intrinsic": LENS | lens, "extrinsic": {"homography": homography.ravel().tolist()}}.items():
        (path := folder / f"camera_{kind}" / f"{name}.yaml").parent.mkdir(exist_ok=True)
        path.write_text(yaml.safe_dump(content))
    return folder


def test_the_pose_and_the_rays_are_the_calibrations(tmp_path):
    values = read_calibration(write(tmp_path))
    assert {name: values[name] for name in POSE} == pytest.approx(POSE, abs=1e-3)
    camera = our_camera(values)
    for x, y in ((0, 0), (-0.9, 0.3), (0.6, 0.6), (0.2, -0.5)):
        factor = 330 * (1 - 0.28 * (x * x + y * y) + 0.06 * (x * x + y * y) ** 2)
        ours = np.array([camera.right, camera.down, camera.forward]) @ ray(camera, 225 + factor * y, 310 + factor * x)
        assert math.acos(min(ours @ (x, y, 1) / np.linalg.norm(ours) / math.hypot(x, y, 1), 1)) < math.radians(0.7)


def test_any_of_a_robots_files_finds_the_others(tmp_path):
    whole = read_calibration(write(write(tmp_path), "default"))
    assert read_calibration(tmp_path / "camera_extrinsic" / "bot.yaml") == whole
    pose = tmp_path / "camera_extrinsic" / "bot.yaml"
    pose.rename(pose.with_name("Bot.YML"))
    assert read_calibration(tmp_path) == whole
    (alone := tmp_path / "lens.yml").write_text(yaml.safe_dump(LENS).replace("\n", "\r\n").title(), "utf-8-sig")
    assert read_calibration(alone) == {name: value for name, value in whole.items() if name not in POSE}
    with pytest.raises(UserError, match="several robots, bot, other"):
        read_calibration(write(tmp_path, "other"))


@pytest.mark.parametrize(
    ("lens", "words"),
    [
        ({"distortion_model": "equidistant"}, "only plumb_bob"),
        ({"image_widht": 640}, "did you mean 'image_width'"),
        ({"image_height": 360}, "4 to 3"),
        ({"camera_matrix": {"data": [330, 5, 0, 310, 0, 330, 225, 0, 0, 1]}}, "needs 9 numbers"),
        ({"camera_matrix": {"data": [0] * 9}}, "recalibrate"),
        ({"projection_matrix": {"data": [0] * 12}}, "singular"),
    ],
)
def test_a_bad_calibration_is_named(tmp_path, lens, words):
    with pytest.raises(UserError, match=f"bot.yaml: .*{words}"):
        read_calibration(write(tmp_path, **lens))


def test_a_homography_in_the_newer_format_is_not_misread(tmp_path):
    with (write(tmp_path) / "camera_extrinsic" / "bot.yaml").open("a") as file:
        file.write("version: '2'\n")
    with pytest.raises(UserError, match="newer format"):
        read_calibration(tmp_path)


def test_training_centres_the_camera_whatever_the_groups_and_under_the_users_values(tmp_path):
    layers = ["none", "camera_height=0.2"]
    run = anylane.train(preset="smoke", calibration=write(tmp_path), randomization=layers, out=tmp_path / "run")
    assert run.recipe.ranges.overrides["camera_pitch"].values == pytest.approx((0.3, 0.04))
    assert run.recipe.ranges.overrides["camera_height"].values == (0.2,)
    assert str(tmp_path) not in run.config_file.read_text()


def test_real_calibrations_give_the_poses_that_others_found(outside_data):
    with (outside_data / "calibration" / "summary.csv").open() as file:
        known = {row["robot"]: row for row in csv.DictReader(file)}
    files = list(outside_data.glob("calibration/camera_extrinsic/*.yaml"))
    assert files
    for values, row in ((read_calibration(each), known[each.stem]) for each in files):
        assert values["camera_height"] == pytest.approx(float(row["height_m"]), abs=0.002)
        assert values["camera_forward"] == pytest.approx(float(row["forward_m"]), abs=0.002)
        for name, sign in (("pitch", 1), ("yaw", -1), ("roll", 1)):
            assert math.degrees(values[f"camera_{name}"]) == pytest.approx(sign * float(row[f"{name}_deg"]), abs=0.7)
