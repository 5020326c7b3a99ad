"""`anylane replay`"""

import csv

import av
import numpy as np
import pytest
from PIL import Image
from test_recordings import CAMERA, write_bag
from toy_drivers import toy_driver

import anylane
from anylane.cli import main
from anylane.common.errors import UserError
from anylane.datasets.duckie_scenes import DuckieStream
from anylane.datasets.scenes import Shape
from anylane.reports.media import encode_video
from anylane.worlds.duckie.world import DuckieWorld

ORANGE = np.full((96, 128, 3), (200, 200, 100), np.uint8)


def footage(folder, randomization, count=48):
    folder.mkdir()
    scenes = DuckieStream(Shape(count, (120, 160)), randomization, 99).batch(0, ["randomized"])
    for number, frame in enumerate(scenes.frames["randomized"]):
        Image.fromarray(frame).save(folder / f"{number}.png")
    return folder


def test_videos_run_on_their_own_clock_and_pictures_stand_alone(tmp_path):
    (source := tmp_path / "room").mkdir()
    (source / "a.mp4").write_bytes(encode_video([ORANGE] * 3, 20))
    for name in ("=b.png", "c.png"):
        Image.fromarray(ORANGE).save(source / name)
    driver = toy_driver(tmp_path / "toy.onnx")
    result = anylane.replay(driver, source, out=tmp_path / "out")
    with (result.folder / "frames.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["source"] for row in rows] == ["'=b.png", *["a.mp4"] * 3, "c.png"]
    # The toy's lane is its `dt`, and how many frames it remembers.
    assert [float(row["angle_rad"]) for row in rows] == [0, 0, 1, 2, 0]
    assert float(rows[3]["offset_m"]) == pytest.approx(0.05)
    assert [float(rows[0][name]) for name in ("left", "right", "steering")] == pytest.approx([1, 0.5, 1 / 3])
    assert (result.unfamiliar_share, result.randomization_file) == (None, None)
    with av.open(result.folder / "replay.mp4") as video:
        assert len(list(video.decode(video=0))) == 5

    (source / "a.mp4").unlink()
    last = anylane.replay(driver, source, rate=10, out=tmp_path / "timed").frames[-1]
    assert (last["offset_m"], last["angle_rad"]) == pytest.approx((0.1, 1))


@pytest.mark.parametrize("name", ["a.bag", "a.mcap"])
def test_bags(smoke_run, tmp_path, name):
    main(
        [
            "replay",
            str(smoke_run.driver_file),
            str(write_bag(tmp_path / name, {CAMERA: "jpeg"})),
            "--out",
            f"{tmp_path}/o",
        ]
    )
    assert len((tmp_path / "o" / "frames.csv").read_text().splitlines()) == 4


def test_a_damaged_frame_in_a_bag_is_counted_and_left_out(tmp_path):
    bag = write_bag(tmp_path / "a.bag", {CAMERA: "jpeg, one damaged"})
    result = anylane.replay(toy_driver(tmp_path / "toy.onnx", encoders=True), bag, out=tmp_path / "out")
    assert [row["frame"] for row in result.frames] == [0, 2]
    assert "1 damaged" in result.finding


def test_its_own_scenes_are_covered(smoke_run, tmp_path):
    result = anylane.replay(smoke_run, footage(tmp_path / "room", "all"), out=tmp_path / "out")
    assert result.unfamiliar_share < 0.1
    assert result.randomization_file is None
    assert "covers" in result.report_file.read_text()


def test_a_dim_red_room_is_not_covered_by_plain_training_and_gets_ranges(tmp_path):
    run = anylane.train(preset="smoke", randomization="none", out=tmp_path / "run")
    room = footage(tmp_path / "room", ["visual", {"exposure": 0.35, "red_gain": 2.2, "blue_gain": 0.6}])
    result = anylane.replay(run, room, out=tmp_path / "out")
    assert result.unfamiliar_share > 0.4
    ranges = DuckieWorld(randomization=[run.config_file, result.randomization_file]).randomization
    assert "visual" in ranges.groups
    assert 1.2 < ranges.overrides["red_gain"].span[0] < 2.2 < ranges.overrides["red_gain"].span[1]
    assert ranges.overrides["blue_gain"].span[1] < 1.1
    assert ranges.overrides["exposure"].span[0] < 0.5


def test_damaged_footage_leaves_nothing(tmp_path):
    (file := tmp_path / "a.jpg").write_bytes(b"no picture")
    with pytest.raises(UserError, match=r"a\.jpg: cannot be read"):
        anylane.replay(toy_driver(tmp_path / "toy.onnx"), file, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
