"""Against the official Duckietown simulator and its maps."""

import csv
from contextlib import closing

import numpy as np
import pytest
from helpers import RING_YAML, pursue, started

import anylane
from anylane.bridges.duckietown import THESIS_MAPS, OfficialDuckieWorld
from anylane.randomization.streams import episode_keys
from anylane.worlds.duckie import motion
from anylane.worlds.duckie.atlas import Atlas
from anylane.worlds.duckie.lanes import locate
from anylane.worlds.duckie.map_files import installed_maps, load_map

pytestmark = pytest.mark.acceptance


@pytest.mark.parametrize("name", THESIS_MAPS)
def test_lane_poses_and_the_footprint_match(reference_data, name):
    atlas = Atlas([load_map(name)])
    lanes, things, town = (
        atlas.lanes.view(np.recarray),
        atlas.things.view(np.recarray),
        atlas.towns.view(np.recarray)[0],
    )
    with (reference_data / "lane_pose.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["map"] == name]
    compared = disagreements = 0
    for row in rows:
        robot = np.zeros(1, motion.ROBOT).view(np.recarray)[0]
        pose = robot.x, robot.z, robot.heading = [float(row[key]) for key in ("x", "z", "heading")]
        is_valid = motion.is_on_road(robot, town, atlas.cells) and not motion.collides(robot, town, things)
        disagreements += is_valid != (row["valid_pose"] == "1")
        if row["dist"] and "way" not in row["tile_kind"]:
            on_tile = lanes[np.maximum(abs(lanes.x - robot.x), abs(lanes.z - robot.z)) < town.tile_size / 2]
            ours = np.array([locate(lane, *pose)[1:3] for lane in on_tile])
            assert abs(ours - [float(row["dist"]), float(row["angle"])]).max(axis=1).min() < 1e-6
            compared += 1
    assert compared > 300
    assert disagreements <= 1  # objects' boxes are known to a few millimetres


def test_every_installed_map_loads_or_is_refused_for_its_roads():
    refused = {}
    for name in installed_maps():
        try:
            world = started(4, map=name)
        except anylane.UserError as error:
            refused[name] = str(error)
        else:
            assert world.observe(world.all).std() > 10
    assert len(installed_maps()) == 44
    assert set(refused) == {"calibration_map_ext", "calibration_map_int", "field1", "straight_road_down"}, refused


def test_the_same_episode_looks_and_moves_alike_in_both_simulators(tmp_path):
    (path := tmp_path / "loop_empty.yaml").write_text(RING_YAML)  # named as one of its own, which must not be used
    ours = started(map=path)
    with closing(OfficialDuckieWorld(map=path)) as theirs:
        theirs.reset(theirs.all, episode_keys(theirs.all))
        frames = [world.observe(world.all)[0, 50:].mean(axis=-1).ravel() for world in (ours, theirs)]
        assert np.corrcoef(frames)[0, 1] > 0.8
        for _ in range(200):
            for world in (ours, theirs):
                assert not world.step(world.all, pursue(world.labels))[1][0]
        assert np.hypot(*(ours.truth()[axis] - theirs.truth()[axis] for axis in "xz"))[0] < 0.08


def test_late_frames_and_weak_turning_are_as_in_our_own_world():
    options = {"map": "loop_empty", "observation": "state"}
    options["randomization"] = {"turning_strength": 0.6, "camera_latency": 0.1}
    ours, offsets = started(**options), []
    with closing(OfficialDuckieWorld(**options)) as theirs:
        theirs.reset(theirs.all, episode_keys(theirs.all))
        for _ in range(20):
            for world in (ours, theirs):
                world.step(world.all, [0.2])
            offsets.append(theirs.labels[0, 0])
        assert theirs.observe(theirs.all)[0, 0] == offsets[-4]
        assert theirs.labels[0, 4] == pytest.approx(ours.labels[0, 4], rel=0.05)


def test_an_official_episode_does_not_depend_on_the_one_before(smoke_run):
    options = {"on": "official", "map": "small_loop", "randomization": "all", "episodes": 3}
    assert anylane.evaluate(smoke_run, batch=1, **options) == anylane.evaluate(smoke_run, batch=2, **options)


def test_ranges_that_the_official_simulator_lacks_are_refused(smoke_run):
    with pytest.raises(anylane.UserError, match="camera_pitch"):
        anylane.evaluate(smoke_run, on="official", randomization={"camera_pitch": 0.4})


def test_a_dataset_of_official_frames_is_aligned_with_its_labels(tmp_path):
    options = {"map": "loop_empty", "validation_map": "small_loop", "scenes": 32, "validation_scenes": 2}
    shard = anylane.collect(on="official", size=(48, 64), out=tmp_path, **options).read("train", 0)
    ours = started(32, map="loop_empty", size=(48, 64))
    for axis, values in zip(("x", "z", "heading"), shard["poses"].T, strict=True):
        ours.robots[f"view_{axis}"] = values
    roads = [frames[:, 20:].mean(axis=-1).ravel() for frames in (ours.observe(ours.all), shard["canonical"])]
    assert np.corrcoef(roads)[0, 1] > 0.7
    assert (shard["segmented"][:, 0] == (255, 0, 255)).all(axis=-1).mean() > 0.8  # its sky
    assert len({frame[0].mean() for frame in shard["randomized"]}) > 16


def test_both_stages_train_on_the_four_maps(tmp_path):
    sizes = {"perception": {"frames": 32, "batch": 16, "validation_scenes": 8}, "control": {"steps": 256}}
    run = anylane.train("sup-seg", preset="smoke", on="official", out=tmp_path, **sizes)
    assert run.recipe.on == "official"
    assert run.curve("control")[-1]["steps"] == 256
    assert run.curve("control")[-1]["speed_m_s"] > 0.1
    assert 0 < run.validation["figures"]["randomized_offset_error_cm"] < 50
