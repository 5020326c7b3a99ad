"""Every learner and classical controller, from training to a driver file in other worlds."""

import json
from typing import get_args

import numpy as np
import onnx
import pytest
import torch
from helpers import write_study
from resuming import assert_resumes

import anylane
from anylane.cli import main
from anylane.control.labels import convert
from anylane.control.learners import learner_class, make_controller
from anylane.control.settings import ControlSettings, LearnerName
from anylane.control.sight import Sight
from anylane.driver.export import export
from anylane.evaluation.behaviour import probe
from anylane.randomization.streams import episode_keys
from anylane.runs.folder import Run
from anylane.runs.practice import practice_task
from anylane.runs.resolve import resolve
from anylane.runs.stage import train_stage
from anylane.studies.plan import make_plan
from anylane.worlds.lane.world import LaneWorld
from anylane.worlds.wheeled.estimate import COLUMNS, LABELS, SCALES

CPU = torch.device("cpu")
SMALL = {"steps": 768, "envs": 16, "rollout": 16, "batch": 32, "episode_steps": 16, "width": 8, "test_episodes": 2}


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def pid(tmp_path_factory):
    return anylane.train("pid", control={"steps": 400_000, "envs": 256}, episodes=2, out=tmp_path_factory.mktemp("pid"))


def small(name, control):
    recipe = resolve(name, None, {"control": {"learner": control.get("learner", "ppo")}}, None)
    return recipe.changed({"control": SMALL | control})


def begun(folder, recipe, control):
    folder.mkdir()
    (run := Run(folder)).write_recipe(small(recipe, control))
    return run


def states(count, **randomization):
    world = LaneWorld(count, randomization=randomization)
    world.reset(world.all, episode_keys(world.all))
    return world.seen


@pytest.mark.parametrize(
    "control",
    [
        *({"learner": name} for name in get_args(LearnerName)),
        {"sampler": "adr", "target_success": 0.1, "steps": 3072, "episode_steps": 2, "rollout": 32, "batch": 512},
        {"sampler": "doraemon", "steps": 2048, "episode_steps": 2, "rollout": 32, "batch": 512},
    ],
    ids=lambda each: next(iter(each.values())),
)
def test_a_stopped_training_resumes_to_the_same_result(tmp_path, control):
    curve = assert_resumes(*(begun(tmp_path / name, "lane", control) for name in ("whole", "stopped")))
    if "sampler" in control:
        assert curve[-1]["ranges_in_force_pct"] > curve[1]["ranges_in_force_pct"]


@pytest.mark.parametrize("name", ["ppo", "ppo-discrete", "ppo-recurrent", "a2c", "sac", "td3"])
def test_the_controller_steers_as_the_librarys_policy(name):
    recipe = small("lane", {"learner": name})
    with practice_task(recipe, None, CPU) as task:
        learner = learner_class(recipe.control)(task, 0, CPU)
        learner.train_round(0), learner.train_round(1)
        controller, theirs, observations = learner.result().requires_grad_(False), None, task.reset()
        ours = [torch.zeros(16, controller.state_size)] * bool(controller.state_size)
        for _ in range(3):
            action, theirs = learner.model.predict(observations, theirs, deterministic=True)
            steering, *ours = controller.steer(torch.from_numpy(observations[:, : task.history.feature_size]), *ours)
            wanted = np.array(task.controls.levels)[action] if name == "ppo-discrete" else action
            np.testing.assert_allclose(steering, wanted, atol=1e-5)
            observations = task.step(action)[0]


@pytest.mark.parametrize("name", ["ppo-recurrent", "sac", "dqn", "pursuit"])
def test_the_file_agrees_with_torch(tmp_path, name):
    run = begun(tmp_path / "run", "enc", {"learner": name})
    train_stage(run, "control", CPU, lambda _: None)
    export(module := run.load_driver().requires_grad_(False), run.driver_file, "lane", 30)
    file, memory = anylane.DriverFile(run), torch.zeros(module.controller.memory_size)
    sensed = {"dt": torch.tensor([0.02]), "wheel_speeds": torch.tensor([0.3, 0.5])}
    for state in states(6):
        action, memory = module(torch.from_numpy(state), memory, *map(sensed.get, module.controller.history.senses))
        np.testing.assert_allclose(file(state, 0.02, (0.3, 0.5))["action"], action, atol=1e-4)
    assert np.isfinite(file(np.full(15, np.nan), None, (0, 0))["next_memory"]).all()
    if name != "pursuit":
        with pytest.raises(anylane.UserError, match="pass wheel_speeds"):
            file(state)


@pytest.mark.parametrize(("name", "steps", "epochs"), [("dqn", 40_000, 8), ("ppo", 80_000, 4)])
def test_it_learns(name, steps, epochs):
    control = {"learner": name, "steps": steps, "envs": 32, "rollout": 32, "batch": 256, "history": "encoders"}
    recipe = resolve(
        "lane", None, {"control": control | {"episode_steps": 300, "learning_rate": 2e-3, "epochs": epochs}}, None
    )
    with practice_task(recipe, None, CPU) as task:
        learner = learner_class(recipe.control)(task, 0, CPU)
        before = task.trial(learner.result(), task.world.all).steps.mean()
        for number in range(learner.rounds):
            learner.train_round(number)
        assert before < 100 < 180 < task.trial(learner.result(), task.world.all).steps.mean()


def test_pid_and_pursuit_by_hand():
    def answers(name, *rows):
        controller = make_controller(ControlSettings(learner=name, history="terms"), Sight.of("both"))
        memory = torch.zeros(1, controller.memory_size)
        for row in rows:
            steering, memory = controller(memory, torch.tensor([row]) / torch.tensor(SCALES), torch.tensor([[0.04]]))
            yield steering.item()

    first, second = [0.05, 0.1, 0, 0, 0, 0, 0, 2], [0.05, 0.2, 0, 0.02, 0.04, 0, 0, 0]
    rate = 0.1 * (1 - np.exp(-1)) / 0.04
    assert list(answers("pid", first, second)) == pytest.approx(
        [-(0.2 + 0.002 + 0.1 + 0.12), -(0.2 + 0.004 + 0.2 + 0.15 * rate)], abs=1e-5
    )
    assert list(answers("pursuit", second)) == pytest.approx([0.08 * 2 * 0.03 / 0.25**2])


def test_labels_convert_into_each_other_on_an_arc():
    labels = torch.from_numpy(states(200, segment_length=1)[:, COLUMNS] / SCALES)
    for given, tolerance in (("curvature", 1e-3), ("lookahead", 0.07)):
        np.testing.assert_allclose(convert(labels[:, LABELS[given]], given, "both"), labels, atol=tolerance)


def test_a_tuned_controller_drives_in_both_worlds(pid):
    curve = pid.curve("control")
    assert curve[-1]["offset_cm"] < curve[0]["offset_cm"]
    for world in ("lane", "duckie"):
        assert anylane.evaluate(pid, world=world, episodes=4).summary["completion_pct"] > 70
    metadata = {each.key: each.value for each in onnx.load(pid.driver_file).metadata_props}
    assert (metadata["world"], metadata["state"].split(",")[:3]) == ("lane", ["offset", "angle", "curvature"])
    with pytest.raises(anylane.UserError, match="takes no frame"):
        anylane.DriverFile(pid)(np.zeros((48, 64, 3), np.uint8))


def test_probing_and_a_linear_fit_both_recover_the_gains(pid, tmp_path, capsys):
    gains = pid.load_driver().controller.named_gains()
    for name in ("angle", "curvature"):
        values, steerings = probe(anylane.DriverFile(pid))[name]
        assert steerings[21] / values[21] == pytest.approx(-gains[name], rel=1e-3)
    main(["linearize", str(pid.folder), "--out", str(tmp_path / "fit")])
    assert "explains 99." in (printed := capsys.readouterr().out) or "explains 100" in printed
    fitted = Run(tmp_path / "fit").load_driver().controller.named_gains()
    for name in ("offset", "angle", "angle rate", "curvature"):
        assert fitted[name] == pytest.approx(-gains[name], rel=0.15)

    main(["compare", str(pid.folder), str(tmp_path / "fit"), "--out", str(tmp_path / "both")])
    page = (tmp_path / "both" / "report.html").read_text()
    assert all(words in page for words in ("Steering by turn rate", "Reward (m/s)", "Share of steps", " fit<"))
    assert str(tmp_path) not in page
    with pytest.raises(anylane.UserError, match="imitates another run"):
        anylane.train(tmp_path / "fit" / "config.yaml", out=tmp_path / "again")


def test_stress_sweeps_the_lane_worlds_parameters(pid, tmp_path):
    result = anylane.stress(pid, parameters="motor_delay", episodes=4, jobs=1, out=tmp_path / "stress")
    assert 0.12 < result.failures[0].fails_at <= 0.5


@pytest.mark.parametrize("history", ["filters", "stack", "encoders", "both", "terms"])
def test_a_linear_controller_names_each_gain(history):
    controller = make_controller(ControlSettings(learner="linear", history=history), Sight.of("curvature"))
    assert len(controller.named_gains()) == controller.history.feature_size + 1


def test_a_learner_brings_its_settings_under_those_that_are_given(tmp_path):
    control = resolve("duckie", None, {"control": {"Learner": "SAC", "batch": 99}}, None).control
    assert (control.steps, control.batch, control.privileged) == (250_000, 99, False)
    assert resolve("sup", None, {"control": {"learner": "pid"}}, None).control.steps == 600_000
    base, arms = {"recipe": "enc", "control.steps": 5}, {"a": {"control.learner": "sac"}}
    assert make_plan(write_study(tmp_path, base=base, arms=arms), None, {}).arms["a"].recipe.control.steps == 5


@pytest.mark.parametrize("name", ["lane", "enc-dr", "pid", "sup"])
@pytest.mark.parametrize(("first", "second"), [("sac", "sac"), ("dqn", "ppo"), ("pid", "td3"), ("ppo", "pid")])
@pytest.mark.parametrize("preset", ["quick", "thesis"])
def test_a_runs_settings_with_another_preset_or_learner_are_those_of_asking_for_them(
    tmp_path, name, first, second, preset
):
    (run := Run(tmp_path)).write_recipe(resolve(name, "smoke", {"control": {"learner": first}}, None))
    asked = {"control": {"learner": second}}
    assert (recipe := resolve(run.config_file, preset, asked, None)) == resolve(name, preset, asked, None)
    assert resolve(run.config_file, preset, asked, recipe) == recipe  # as the same command with --resume


@pytest.mark.parametrize(
    ("recipe", "changes", "words"),
    [
        ("vae", {"control": {"learner": "pid"}}, "no labels, which pid needs"),
        ("e2e", {"control": {"learner": "sac"}}, "sees pixels"),
        ("lane", {"control": {"learner": "sac", "privileged": True}}, "privileged is for"),
        ("lane", {"control": {"sensor": "camera"}}, "takes no frames"),
        ("lane", {"perception": {"method": "sup"}}, "draws no frames"),
        ("lane", {"control": {"sensor_noise": 2}}, "for the simulated sensor"),
        ("lane", {"perception": {"frames": 2}}, "no effect on an ideal sensor"),
        ("lane", {"randomization": "visual"}, "no visual parameters"),
        ("duckie", {"world": "lane"}, "a recipe for the duckie world"),
    ],
)
def test_what_cannot_work_is_refused(recipe, changes, words):
    with pytest.raises(anylane.UserError, match=words):
        resolve(recipe, None, changes, None)


def test_a_study_pairs_a_lane_controller_with_an_encoder_and_tests_each_where_it_can_drive(tmp_path):
    arms = {
        "duckie": None,
        "enc": {"recipe": "enc-dr", "control.sampler": "adr"},
        "pair": {"combine": ["duckie", "enc"]},
    }
    path = write_study(tmp_path, base={}, seeds=1, arms=arms, conditions={"lane": {"world": "lane"}, "town": {}})
    study = anylane.study(path, preset="smoke", out=tmp_path / "out")
    scored = {
        run["arm"]: list(run["scores"]) for run in json.loads((study.folder / "results.json").read_text())["runs"]
    }
    assert (study.failures, scored) == ([], {"duckie": ["town"], "enc": ["lane", "town"], "pair": ["town"]})
    assert "Adaptive ranges" in Run(study.runs["enc", 0]).report_file.read_text()
    with pytest.raises(anylane.UserError, match="needs frames"):
        anylane.evaluate(study.runs["pair", 0], world="lane")


@pytest.mark.parametrize("history", ["filters", "both", "stack", "encoders", "terms"])
def test_a_mirrored_controller_steers_a_mirrored_drive_the_other_way(history):
    torch.manual_seed(0)
    controller = make_controller(ControlSettings(mirrored=True, history=history), Sight.of("both")).requires_grad_(
        False
    )
    controller.output.bias.zero_()
    memory = torch.zeros(2, controller.memory_size)
    for _ in range(5):
        seen, wheels = torch.randn(1, 8), torch.rand(1, 2)
        sensed = {"dt": torch.full((2, 1), 0.03), "wheel_speeds": torch.cat([wheels, wheels.flip(1)])}
        steering, memory = controller(memory, torch.cat([seen, -seen]), *map(sensed.get, controller.history.senses))
        assert steering[0] != 0
        assert steering[0].item() == pytest.approx(-steering[1].item(), abs=1e-5)


def test_staggered_first_episodes_end_at_different_times():
    recipe = small("lane", {"episode_steps": 64, "envs": 4}).changed({"randomization": ["none", {"speed_scale": 0.1}]})
    with practice_task(recipe, None, CPU) as task:
        task.reset()
        ends = np.array([task.step(np.zeros((4, 1), np.float32))[2] for _ in range(80)])
    assert [(1 + np.flatnonzero(each)).tolist() for each in ends.T] == [[16, 80], [32], [48], [64]]
