import json
import re

import av
import pytest
from helpers import RING_YAML
from PIL import Image

import anylane
from anylane.cli import main
from anylane.cli.output import print_next
from anylane.runs.resolve import resolve


@pytest.fixture(autouse=True)
def anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)


def test_list(capsys):
    main(["list"])
    printed = capsys.readouterr().out
    assert all(name in printed for name in ("duckie", "anylane/Duckie-v0", "camera_pitch", "motor_delay"))


def test_evaluate_prints_what_the_function_returns(smoke_run, capsys):
    flags = ["--episodes", "2", "--randomization", "visual", "--randomization", "trim=[0, 0.1]", "--json"]
    main(["evaluate", str(smoke_run.driver_file), *flags])
    expected = anylane.evaluate(smoke_run, episodes=2, randomization=["visual", {"trim": [0, 0.1]}])
    assert json.loads(capsys.readouterr().out) == expected.as_dict()


def test_names_stay_text_in_tables(smoke_run, tmp_path, capsys):
    for name in ("[red]a.yaml", "b.yaml"):
        (tmp_path / name).write_text(RING_YAML)
    main(["evaluate", str(smoke_run.folder), "--episodes", "2", "--map", "[red]a.yaml", "--map", "b.yaml"])
    assert "[red]a.yaml" in capsys.readouterr().out


def test_preview_writes_a_new_folder_each_time(tmp_path):
    main(["preview", "--video"])
    main(["preview", "--randomization", "none"])
    sheets = [Image.open(path).tobytes() for path in tmp_path.glob("runs/*/sheet.png")]
    assert len(set(sheets)) == 2
    with av.open(str(next(tmp_path.glob("runs/*/preview.mp4")))) as video:
        assert video.streams.video[0].frames == 240


def test_train_passes_its_flags_on(monkeypatch, smoke_run, capsys):
    calls = []
    monkeypatch.setattr("anylane.runs.pipeline.train", lambda *names, **options: calls.append(options) or smoke_run)
    main(["train", "--seed", "3", "--control.learning-rate", "1e-3", "--perception.channels", "8", "16"])
    (options,) = calls
    assert (options["seed"], options["preset"], options["randomization"]) == (3, None, [])
    assert (options["control"], options["perception"]) == ({"learning_rate": 1e-3}, {"channels": (8, 16)})
    assert str(smoke_run.report_file) in capsys.readouterr().out


def test_a_switch_can_be_turned_on_and_off(monkeypatch, smoke_run):
    calls = []
    monkeypatch.setattr("anylane.runs.pipeline.train", lambda *names, **options: calls.append(options) or smoke_run)
    main(["train", "--control.staggered", "True", "--control.privileged", "false"])
    control = resolve("duckie", None, {"control": calls[0]["control"]}, None).control
    assert (control.staggered, control.privileged) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train duckei", "did you mean 'duckie'"),
        ("train --resume", "--out"),
        ("train --randomization trim=9", "outside the limits"),
        ("train --perception.frames 0", "perception.frames"),
        ("train --control.svea perhaps", "control.svea"),
        ("evaluate nowhere", "does not exist"),
        ("preview moon", "unknown world"),
        ("preview --map absent.yaml", "absent.yaml"),
        ("preview --out /dev/null/below", "Not a directory"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(tmp_path, arguments, message):
    with pytest.raises(SystemExit) as exit_:
        main(arguments.split())
    assert message in exit_.value.code
    assert "\n" not in exit_.value.code
    assert not list(tmp_path.iterdir())


def test_the_next_command_is_one_that_train_takes(tmp_path, capsys, smoke_run):
    (fitted := anylane.Run(tmp_path)).write_recipe(smoke_run.recipe.model_copy(update={"fitted_to": "another"}))
    for run, world in ((smoke_run.folder, "duckie"), (fitted.folder, "duckie"), (tmp_path / "driver.onnx", "racing")):
        print_next(run, world, tmp_path / "wider.yaml")
    sources = [line.split()[3] for line in capsys.readouterr().out.splitlines()]
    assert sources == [str(smoke_run.config_file), "duckie", "racing"]


def test_the_help_gives_the_default_recipes_values(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    with pytest.raises(SystemExit):
        main(["train", "--help"])
    shown, recipe = re.findall(r"\(duckie: (\(.*?\)|.*?)\)", capsys.readouterr().out), resolve(None, None, {}, None)
    values = [value for section in (recipe.perception, recipe.control) for _, value in section]
    assert [
        text
        for text, value in zip(shown, values, strict=True)
        if text not in (str(value), str(value).removesuffix(".0"))
    ] == []
