import shutil

import numpy as np
import pytest
from helpers import RING_YAML

import anylane
from anylane.cli import main
from anylane.datasets.duckie_scenes import DuckieStream
from anylane.datasets.scenes import RENDERINGS, Shape
from anylane.datasets.stored import Epochs
from anylane.runs.inputs import Inputs
from anylane.runs.resolve import resolve


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return anylane.collect(scenes=600, size=(48, 64), out=tmp_path_factory.mktemp("dataset"), jobs=2)


def test_the_format_is_as_documented(dataset):
    assert set(contents(dataset.folder)) == {
        "dataset.yaml",
        "validation-000000.npz",
        *(f"train-00000{number}.npz" for number in range(3)),
    }
    with np.load(dataset.folder / "train-000002.npz") as shard:
        shapes = {"labels": (88, 15), "poses": (88, 3), "towns": (88,), "parameters": (88,)}
        assert {name: each.shape for name, each in shard.items()} == shapes | dict.fromkeys(RENDERINGS, (88, 48, 64, 3))
        assert (abs(shard["labels"][:, 0]) > 0.15).any()
        assert shard["parameters"]["exposure"].std() > 0.1


def test_a_killed_collection_resumes_to_the_same_files(dataset, tmp_path):
    copy = shutil.copytree(dataset.folder, tmp_path / "copy")
    (copy / "train-000001.npz").rename(copy / ".train-000001.npz.partial")
    with pytest.raises(anylane.UserError, match="collect --resume"):
        anylane.train("sup", dataset=copy)
    with pytest.raises(anylane.UserError, match="never overwritten"):
        anylane.collect(out=copy)
    with pytest.raises(anylane.UserError, match="another seed"):
        anylane.collect(out=copy, resume=True, seed=1)
    main(["collect", "--out", str(copy), "--resume", "--jobs", "1", "--size", "48", "64", "--randomization", "visual"])
    assert contents(copy) == contents(dataset.folder)


@pytest.mark.parametrize("count", [600, 300])
def test_an_epoch_holds_each_scene_once_with_its_own_frames(dataset, count):
    shards = [dataset.read("train", number) for number in range(3)]
    pairs = [pair for shard in shards for pair in zip(shard["labels"], shard["canonical"], strict=True)][:count]
    stored = {labels.tobytes(): frame[16:].tobytes() for labels, frame in pairs}
    source = Epochs(dataset, "train", Shape(count // 6, (48, 64), 16), 0, count)
    batches = [source.batch(number, ["canonical"]) for number in range(12)]
    seen = [
        (a.tobytes(), b.tobytes())
        for each in batches
        for a, b in zip(each.labels, each.frames["canonical"], strict=True)
    ]
    assert dict(seen[:count]) == dict(seen[count:]) == stored
    assert seen[:count] != seen[count:]
    assert np.array_equal(source.batch(3, ["canonical"]).labels, batches[3].labels)


def test_a_stream_of_few_scenes_repeats_them_in_another_order():
    stream = DuckieStream(Shape(4, (48, 64)), "visual", 0, count=24)
    seen = [stream.batch(number, ["randomized"]).frames["randomized"].tobytes() for number in range(12)]
    assert (len(set(seen)), set(seen[:6])) == (6, set(seen[6:]))
    assert seen[:6] != seen[6:]


def test_training_reads_a_dataset_and_validates_on_its_other_maps(dataset, tmp_path):
    run = anylane.train("sup-seg", preset="smoke", dataset=dataset, out=tmp_path / "run")
    assert list(run.recipe.data) == ["dataset"]
    validation = dataset.read("validation", 0)
    encoder = run.load_driver().encoder.requires_grad_(False)
    offsets = encoder(encoder.scales.new_tensor(validation["segmented"][:, 16:]))[:, 0] * encoder.scales[0]
    error = 100 * abs(offsets.numpy() - validation["labels"][:, 0]).mean()
    assert run.validation["figures"]["offset_error_cm"] == pytest.approx(error, rel=1e-4)
    with pytest.raises(anylane.UserError, match="give --dataset"):
        anylane.train(run.config_file)
    with pytest.raises(anylane.UserError, match="needs at least"):
        anylane.train("sup", preset="thesis", dataset=dataset)


def test_damage_and_a_newer_format_are_named(dataset, tmp_path):
    copy = anylane.Dataset(shutil.copytree(dataset.folder, tmp_path / "copy"))
    whole = (file := copy.shard_file("train", 0)).read_bytes()
    for damaged in (b"", whole[:9999], whole[:9999] + bytes(99) + whole[10_098:]):
        file.write_bytes(damaged)
        with pytest.raises(anylane.UserError, match=r"train-000000\.npz is damaged"):
            copy.read("train", 0)
    header = copy.folder / "dataset.yaml"
    header.write_text(header.read_text().replace("format_version: 1", "format_version: 2"))
    with pytest.raises(anylane.UserError, match="upgrade"):
        anylane.Dataset(copy)


def test_a_map_with_a_start_pose_gives_scenes_all_over_and_cannot_also_validate(tmp_path):
    for name in ("ring.yaml", "copy.yaml"):
        (tmp_path / name).write_text(RING_YAML + "start_tile: [1, 2]\nstart_pose: [[0.3, 0, 0.4], 0]\n")
    labels = DuckieStream(Shape(32, (48, 64)), "none", 0, maps=[tmp_path / "ring.yaml"]).batch(0, []).labels
    assert len(set(labels[:, 0])) == 32
    with pytest.raises(anylane.UserError, match="among the training maps"):
        anylane.collect(map=tmp_path / "ring.yaml", validation_map=tmp_path / "copy.yaml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_recipe_is_held_to_what_its_dataset_has(tmp_path):
    plain = anylane.collect(scenes=4, size=(48, 64), randomization="none", jobs=1, out=tmp_path)
    inputs, many = Inputs.of(None, plain), {"perception": {"scenes": 1000}}
    assert inputs.bound(resolve("sup", None, many, None)).perception.scenes == 4
    with pytest.raises(anylane.UserError, match="learns from randomized frames"):
        inputs.bound(resolve("dvae-can", None, {}, None))


def test_a_run_records_its_datasets_looks_and_takes_no_others(tmp_path):
    dark = anylane.collect(scenes=4, size=(48, 64), randomization="exposure=0.5", out=tmp_path / "dark", jobs=1)
    inputs = Inputs(dataset=dark.folder)
    recipe = inputs.bound(resolve(None, "smoke", {}, None))
    assert (str(recipe.ranges), inputs.bound(recipe)) == ("all, exposure=0.5", recipe)
    with pytest.raises(anylane.UserError, match="exposure would have no effect"):
        inputs.bound(resolve(None, "smoke", {"randomization": "exposure=2"}, None))
