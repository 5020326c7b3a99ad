import io
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import pytest
import torch
from filelock import FileLock

import anylane
from anylane.runs.built_in import RECIPES
from anylane.runs.folder import Run
from anylane.runs.recipes import STAGES
from anylane.runs.resolve import resolve
from anylane.runs.stage import train_stage


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if not path.name.startswith(".")}


def test_the_run_folder(smoke_run):
    stages = {f"{stage}.{suffix}" for stage in STAGES for suffix in ("safetensors", "jsonl")}
    stages |= {"perception.json", "perception.views.png"}
    assert (
        set(contents(smoke_run)) == {"config.yaml", "driver.onnx", "metrics.json", "drive.mp4", "report.html"} | stages
    )
    assert smoke_run.curve("perception")[-1]["frames"] == smoke_run.recipe.perception.frames
    assert smoke_run.metrics["nominal"] == anylane.evaluate(smoke_run, episodes=2).as_dict()


def test_the_report_needs_nothing_else_and_the_video_plays(smoke_run):
    page = smoke_run.report_file.read_text(encoding="utf-8")
    assert {source[:10] for source in re.findall(r'(?:src|href)="([^"]*)"', page)} == {"data:image", "data:video"}
    assert f"{smoke_run.metrics['randomized']['summary']['offset_cm']:.2f}" in page
    with av.open(io.BytesIO(smoke_run.video_file.read_bytes())) as video:
        assert sum(frame.to_ndarray(format="rgb24").std() > 10 for frame in video.decode(video=0)) > 20


def test_a_run_is_never_overwritten(smoke_run, tmp_path):
    before = contents(smoke_run)
    with pytest.raises(anylane.UserError, match="never overwritten"):
        anylane.train(preset="smoke", out=smoke_run)
    with pytest.raises(anylane.UserError, match="cannot resume with another seed"):
        anylane.train(seed=1, out=smoke_run, resume=True)
    anylane.train(preset="smoke", randomization="all", out=smoke_run, resume=True)
    assert contents(smoke_run) == before
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(anylane.UserError, match="never overwritten"):
        anylane.train(preset="smoke", out=tmp_path, resume=True)


def interrupted_half_way(run, stage):
    def interrupt(share):
        if share >= 0.5:
            raise KeyboardInterrupt

    torch.set_num_threads(1)
    with pytest.raises(KeyboardInterrupt):
        train_stage(run, stage, torch.device("cpu"), interrupt, checkpoint_seconds=0)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the checkpoints are made on the CPU")
def test_resuming_from_checkpoints_gives_the_same_run(smoke_run, tmp_path):
    shutil.copy(smoke_run.config_file, tmp_path)
    for stage in STAGES:
        interrupted_half_way(Run(tmp_path), stage)
        assert Run(tmp_path).checkpoint_file(stage).exists()
    assert contents(anylane.train(out=tmp_path, resume=True)) == contents(smoke_run)


def processes_naming(text):
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "args="], text=True)
    return [line for line in listing.splitlines() if text in line]


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_command_leaves_no_children(tmp_path, blow):
    out = str(tmp_path / "run")
    command = subprocess.Popen(
        [sys.executable, "-m", "anylane", "train", "--out", out], stderr=subprocess.PIPE, text=True
    )
    try:
        while command.poll() is None and len(processes_naming(out)) < 3:
            time.sleep(0.1)
        time.sleep(1)
        command.send_signal(blow)
        assert "Traceback" not in command.communicate(timeout=60)[1]
    finally:
        command.kill()
    deadline = time.monotonic() + 60
    while processes_naming(out) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not processes_naming(out)
    assert Run(out).recipe.preset == "quick"


def test_two_processes_cannot_train_in_one_folder(smoke_run, tmp_path):
    shutil.copy(smoke_run.config_file, tmp_path)
    with FileLock(tmp_path / ".lock"), pytest.raises(anylane.UserError, match="another process"):
        anylane.train(out=tmp_path, resume=True)


def test_a_damaged_checkpoint_is_named(smoke_run, tmp_path):
    shutil.copy(smoke_run.config_file, tmp_path)
    Run(tmp_path).checkpoint_file("control").write_bytes(b"half a file")
    with pytest.raises(RuntimeError, match=r"control\.checkpoint\.safetensors is damaged"):
        anylane.train(out=tmp_path, resume=True)


def test_another_seed_gives_other_weights(smoke_run, tmp_path):
    (run := Run(tmp_path)).write_recipe(smoke_run.recipe.changed({"seed": 1}))
    for stage in STAGES:
        train_stage(run, stage, torch.device("cpu"), lambda _: None)
        assert run.weights_file(stage).read_bytes() != smoke_run.weights_file(stage).read_bytes()


def test_a_recipe_file_lies_between_the_preset_and_the_flags(tmp_path):
    (tmp_path / "motors.yaml").write_text("trim: 0.1")
    text = "Preset: Smoke\nseed: 4\nrandomization: motors.yaml\ncontrol: {width: 32, Learning-Rate: 1e-3}"
    (file := tmp_path / "mine.yaml").write_text(text)
    recipe = resolve(file, None, {"control": {"width": 16}}, None)
    assert (recipe.seed, recipe.control.width, recipe.control.learning_rate, recipe.control.envs) == (4, 16, 1e-3, 256)
    assert str(recipe.ranges) == "all, trim=0.1"


def test_a_config_is_a_recipe_for_the_same_run(smoke_run):
    assert resolve(smoke_run.config_file, None, {}, None) == smoke_run.recipe


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("contrl: {}", "did you mean 'control'"),
        ("control: {widht: 3}", "control: unknown key 'widht'; did you mean 'width'"),
        ("control: {width: 0}", "control.width"),
        ("control: {exploration: [0.3, 0]}", "control.exploration"),
        ("control: 5", "name: value"),
        ("perception: {channels: []}", "perception.channels"),
        ("perception: {frame_size: [40, 80]}", "not the camera's shape"),
        ("recipe: ducky", "did you mean 'duckie'"),
        ("preset: fast", "unknown preset"),
        ("format_version: 2", "upgrade"),
        ("seed: -1", "seed"),
    ],
)
def test_a_bad_recipe_is_refused_before_anything_is_written(tmp_path, text, message):
    (file := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(anylane.UserError, match=r"mine\.yaml") as error:
        anylane.train(file, out=tmp_path / "run")
    assert message in str(error.value)
    assert not (tmp_path / "run").exists()


def test_metrics_are_strict_json(smoke_run):
    assert json.loads(smoke_run.metrics_file.read_bytes(), parse_constant=pytest.fail).keys() >= {
        "nominal",
        "randomized",
    }


@pytest.mark.parametrize(
    ("layers", "expected"),
    [({"groups": ["visual"]}, "visual"), ("none", "none"), (["none", "groups=dynamics", "trim=0"], "dynamics, trim=0")],
)
def test_a_recipe_keeps_what_its_layers_say(layers, expected):
    assert str(resolve(None, None, {"randomization": layers}, None).ranges) == expected


def test_a_preset_flag_resizes_a_file_that_spells_out_its_sizes(smoke_run, tmp_path):
    quick = resolve(None, None, {}, None)
    assert resolve(smoke_run.config_file, "quick", {}, None) == quick
    Run(tmp_path).write_recipe(quick.changed({"control": {"centring": 9}}))
    resized = resolve(Run(tmp_path).config_file, "smoke", {}, None)
    assert resized == smoke_run.recipe.changed({"control": {"centring": 9}})


def test_a_parameter_that_a_stored_run_does_not_name_stays_nominal(smoke_run):
    ranges = {name: value for name, value in smoke_run.recipe.randomization.items() if name != "glare"}
    stored = smoke_run.recipe.model_copy(update={"randomization": ranges})
    assert str(resolve(None, None, {"randomization": []}, stored).ranges) == "all, glare=0"


def test_a_runs_config_is_a_randomization(smoke_run):
    assert anylane.evaluate(smoke_run, randomization=smoke_run.config_file, episodes=1).randomization == "all"


@pytest.mark.parametrize("stage", STAGES)
def test_weights_that_turn_non_finite_stop_it_at_its_last_good_checkpoint(smoke_run, tmp_path, monkeypatch, stage):
    shutil.copy(smoke_run.config_file, tmp_path)
    run, reports, real_step = Run(tmp_path), [], torch.Tensor.backward

    def backward(loss, *arguments, **options):
        real_step(loss * torch.nan if reports else loss, *arguments, **options)

    torch.set_num_threads(1)
    with monkeypatch.context() as patch:
        patch.setattr(torch.Tensor, "backward", backward)
        patch.setattr(torch.distributions.Distribution, "_validate_args", False)
        with pytest.raises(anylane.UserError, match="no longer finite"):
            train_stage(run, stage, torch.device("cpu"), reports.append, checkpoint_seconds=0)
    assert len(reports) == len(run.curve(stage)) == 1
    train_stage(run, stage, torch.device("cpu"), lambda _: None)
    assert run.weights_file(stage).read_bytes() == smoke_run.weights_file(stage).read_bytes()


def test_a_choice_may_come_in_any_case():
    loud = {"perception": {"optimizer": "USUAL ", "precision": "Auto"}, "control": {"labels": "LookAhead"}}
    quiet = {"perception": {"optimizer": "usual", "precision": "auto"}, "control": {"labels": "lookahead"}}
    assert resolve(None, None, loud, None) == resolve(None, None, quiet, None)


@pytest.mark.parametrize(
    ("recipe", "changes"),
    [
        ("duckie", {"perception": {"latent": 8}}),
        ("sup", {"perception": {"decoder": [8]}}),
        ("vae", {"perception": {"labels": "both"}}),
        ("pid", {"control": {"staggered": True}}),
    ],
)
def test_a_setting_of_another_method_is_refused(recipe, changes):
    with pytest.raises(anylane.UserError, match="would have no effect"):
        resolve(recipe, None, changes, None)


def test_a_run_stands_for_its_config_whose_groups_cannot_be_struck(smoke_run, tmp_path):
    assert resolve(smoke_run.folder, None, {}, None) == smoke_run.recipe
    (file := tmp_path / "off.yaml").write_text(smoke_run.config_file.read_text().replace("[dynamics, visual]", "[]"))
    with pytest.raises(anylane.UserError, match=r"off\.yaml: groups lacks dynamics"):
        resolve(file, None, {}, None)


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipes_config_repeats_it(name, tmp_path):
    (run := anylane.Run(tmp_path)).write_recipe(recipe := resolve(name, None, {}, None))
    assert resolve(run.config_file, None, {}, None).ranges == recipe.ranges


@pytest.mark.parametrize(("key", "hint"), [("learner", "control: {learner"), ("dataset", "--dataset")])
def test_a_flag_in_a_file_is_pointed_out(tmp_path, key, hint):
    (file := tmp_path / "mine.yaml").write_text(f"{key}: x")
    with pytest.raises(anylane.UserError, match=hint):
        resolve(file, None, {}, None)
