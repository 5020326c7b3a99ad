"""The recipes of Béres (2021), from training to the driver file, and joining their parts."""

import shutil

import numpy as np
import pytest
import torch
from helpers import started, write_study
from PIL import Image

import anylane
from anylane.cli import main
from anylane.perception.methods import METHODS
from anylane.runs.combine import joined
from anylane.runs.folder import Run
from anylane.runs.inputs import Inputs
from anylane.runs.resolve import resolve
from anylane.runs.stage import train_stage
from anylane.worlds.duckie.world import DuckieWorld

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder, world = tmp_path_factory.mktemp("real"), started(5, randomization="visual")
    for number, frame in enumerate(world.observe(world.all)):
        Image.fromarray(frame).save(folder / f"{number}.jpg")
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory, real):
    """One of each kind of loss, and a second supervised one."""
    folder = tmp_path_factory.mktemp("variants")
    arms = {
        "sup-rnd": None,
        "sup-can": {"recipe": "sup-can", "control.history": "encoders", "control.labels": "curvature"},
        "vae-real": {"recipe": "vae-real", "real": "$real", "control.temperature": 1},
        "e2e-rnd": None,
        "swapped": {"combine": ["sup-rnd", "sup-can"]},
    }
    path = write_study(folder, base={}, seeds=1, arms=arms, conditions=["none"])
    study = anylane.study(path, preset="smoke", out=folder / "out", data={"real": real})
    assert not study.failures
    assert len(list(folder.glob("out/stages/*"))) == 7
    assert "Autoencoders on validation scenes" in (study.folder / "results.md").read_text()
    return {arm: Run(place) for (arm, _), place in study.runs.items()}


def begun(folder, name, changes=None, preset="smoke"):
    torch.set_num_threads(1)
    (run := Run(folder)).write_recipe(resolve(name, preset, {}, None).changed(changes or {}))
    return run


@pytest.mark.parametrize(
    "name", [name for name, method in METHODS.items() if name not in ("duckie", "ideal") and method.family == "wheeled"]
)
def test_every_variant_trains_both_stages(tmp_path, real, name):
    run = begun(tmp_path, name, {"perception": {"frames": 64, "validation_scenes": 8}, "control": {"steps": 1}})
    for stage in run.recipe.stages:
        train_stage(run, stage, CPU, lambda _: None, Inputs(real))
    driver = run.load_driver()
    assert driver(*driver.example_inputs().values())[0].isfinite().all()
    assert ("invariance_kl_nats" in run.validation.get("figures", {})) == (name in ("vae-can", "vae-seg"))


@pytest.mark.parametrize("name", ["sup", "vae", "e2e"])
def test_the_thesis_preset_trains(tmp_path, name):
    small = {"perception": {"frames": 2, "batch": 2, "validation_scenes": 2}, "control": {"steps": 1, "rollout": 4}}
    run = begun(tmp_path, name, small, "thesis")
    for stage in run.recipe.stages:
        train_stage(run, stage, CPU, lambda _: None)
    history = run.load_driver().controller.history
    assert history.feature_size == 3 * {"sup": 3, "vae": 8, "e2e": 80 * 160 * 3}[name]


@pytest.mark.parametrize("name", ["sup-can", "vae-real", "e2e-rnd", "swapped"])
def test_the_file_agrees_with_torch(runs, name):
    module, file = runs[name].load_driver().requires_grad_(False), anylane.DriverFile(runs[name])
    world, memory = started(6, randomization="all", size=file.frame_size), torch.from_numpy(file.new_memory())
    sensed = [torch.tensor([0.3, 0.5])] * len(module.controller.history.senses)
    for frame in world.observe(world.all):
        outputs = file(frame, wheel_speeds=(0.3, 0.5))
        action, memory, *_ = module(torch.from_numpy(frame), memory, *sensed)
        np.testing.assert_allclose(outputs["action"], action, atol=1e-4)
        np.testing.assert_allclose(outputs["next_memory"], memory, atol=1e-3)
    assert ("lane" in outputs) == (name in ("sup-can", "swapped"))
    assert np.isfinite(file(frame, wheel_speeds=(np.nan, np.inf))["action"]).all()
    assert b"decoder" not in runs[name].driver_file.read_bytes()


def test_a_damaged_real_file_is_named_before_a_run_is_begun(tmp_path):
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    with pytest.raises(anylane.UserError, match=r"cut\.png"):
        anylane.train("vae-real", real=tmp_path / "cut.png", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_an_autoencoders_report_has_its_pictures_and_no_path(runs, real):
    run = runs["vae-real"]
    for heading in ("Reconstructions of real frames", "Samples", "The latent space", "Real KL (nats/dim)"):
        assert heading in run.report_file.read_text()
    assert len(run.validation["kl_nats"]["real"]) == 5
    assert not any(str(real).encode() in file.read_bytes() for file in run.folder.iterdir())


def test_an_interrupted_variant_resumes_to_the_same_run_and_only_with_the_same_frames(runs, real, tmp_path):
    def interrupt(share):
        raise KeyboardInterrupt

    whole, run = runs["vae-real"], Run(tmp_path / "run")
    run.folder.mkdir()
    shutil.copy(whole.config_file, run.folder)
    torch.set_num_threads(1)
    with pytest.raises(KeyboardInterrupt):
        train_stage(run, "perception", CPU, interrupt, Inputs(real), checkpoint_seconds=0)
    with pytest.raises(anylane.UserError, match="begun with --real"):
        anylane.train(out=run, resume=True)
    with pytest.raises(anylane.UserError, match="another --real"):
        anylane.train(out=run, resume=True, real=real / "0.jpg")
    train_stage(run, "perception", CPU, lambda _: None, Inputs(real))
    with pytest.raises(KeyboardInterrupt):
        train_stage(run, "control", CPU, interrupt, checkpoint_seconds=0)
    anylane.train(out=run, resume=True)
    for file in whole.folder.glob("[!.]*"):
        assert (run.folder / file.name).read_bytes() == file.read_bytes(), file.name


def test_combining_gives_what_a_studys_arm_gives(runs, tmp_path):
    main(["combine", str(runs["sup-rnd"].folder), str(runs["sup-can"].folder), "--out", str(tmp_path)])
    for file in runs["swapped"].folder.glob("[!.]*"):
        assert (tmp_path / file.name).read_bytes() == file.read_bytes(), file.name
    for stage, source in {"perception": "sup-rnd", "control": "sup-can"}.items():
        assert Run(tmp_path).weights_file(stage).read_bytes() == runs[source].weights_file(stage).read_bytes()
    with pytest.raises(anylane.UserError, match="joins two runs"):
        anylane.train(tmp_path / "config.yaml")


@pytest.mark.parametrize(
    ("seeing", "steering", "reason"),
    [
        ("sup", "vae", "latents of its own"),
        ("vae", "vae", "latents of its own"),
        ("vae", "sup", "steers by labels"),
        ("e2e", "sup", "one network"),
    ],
)
def test_parts_that_do_not_fit_are_refused_with_the_reason(seeing, steering, reason):
    with pytest.raises(anylane.UserError, match=reason):
        joined(resolve(seeing, None, {}, None), resolve(steering, None, {}, None), is_same_encoder=False)


def test_the_default_controller_suits_a_supervised_variant():
    recipe = joined(resolve("sup", None, {}, None), resolve("duckie", None, {}, None), is_same_encoder=False)
    assert (recipe.control.labels, str(recipe.ranges)) == ("lookahead", "dynamics")


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ("vae-real", {}, "give --real PATH"),
        ("vae-real", {"real": "absent"}, "absent does not exist"),
        ("e2e", {"real": "."}, "takes no --real"),
        ("sup", {"dataset": "."}, "is not a dataset"),
        ("sup", {"control": {"temperature": 1}}, "no latents"),
        ("vae", {"control": {"labels": "both"}}, "no labels"),
        ("vae", {"control": {"sensor": "simulated"}}, "no labels"),
        ("e2e", {"control": {"history": "filters"}}, "stack or encoders"),
        ("duckie", {"control": {"labels": "both"}}, "simulated sensor needs"),
        ("duckie", {"on": "official", "randomization": "trim=0.1"}, "its own ranges"),
        (
            "duckie",
            {"on": "official", "randomization": {"camera_latency": {"uniform": [0, 0.1], "per": "step"}}},
            "per step",
        ),
        ("duckie", {"perception": {"method": "vea"}}, "did you mean 'vae'"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, recipe, options, message):
    with pytest.raises(anylane.UserError, match=message):
        anylane.train(recipe, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_combined_run_has_the_ranges_of_a_controller_from_the_lane_world():
    ranges = joined(*(resolve(name, None, {}, None) for name in ("duckie", "lane")), False).ranges
    spans = {each.name: ranges.span(each) for each in ranges.parameters}
    assert (spans["motor_delay"], spans["camera_latency"]) == (pytest.approx((0.08, 0.16)), (0, 0))


@pytest.mark.parametrize("name", ["stack", "enc-dr", "pid", "lane", "duckie"])
def test_a_combined_run_has_ranges_that_its_world_takes(name):
    ranges = joined(*(resolve(each, None, {}, None) for each in ("sup-rnd", name)), False).ranges
    assert DuckieWorld(randomization=ranges).randomization.idle() == {}
