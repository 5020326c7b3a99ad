import numpy as np
import pytest
import torch
from resuming import assert_resumes

import anylane
from anylane.control.learners import learner_class
from anylane.datasets.race_scenes import RaceStream
from anylane.datasets.scenes import Shape
from anylane.driver.export import export
from anylane.driver.module import Driver
from anylane.perception.encoders import make_encoder
from anylane.perception.trainer import PerceptionTrainer
from anylane.runs.folder import Run
from anylane.runs.practice import practice_task
from anylane.runs.resolve import resolve
from anylane.studies.plan import make_plan
from anylane.worlds.racing.columns import CHOICES

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def racer(tmp_path_factory):
    return anylane.train("racing", preset="smoke", episodes=1, out=tmp_path_factory.mktemp("racing"))


def begun(folder, name, preset="smoke", **changes):
    folder.mkdir()
    (run := Run(folder)).write_recipe(resolve(name, preset, changes, None))
    return run


def test_a_run_is_whole_and_its_file_is_as_the_contract_says(racer):
    file = anylane.DriverFile(racer)
    assert (racer.is_finished, file.world, file.rate) == (True, "racing", 50)
    assert list(racer.metrics) == ["nominal", "random_colours", "randomized"]
    steer, gas, brake = file(np.zeros((96, 96, 3), np.uint8))["action"]
    assert (abs(steer) <= 1, min(gas, brake), max(gas, brake) <= 1) == (True, 0, True)
    assert "scored" in racer.report_file.read_text(encoding="utf-8")


def test_a_racer_is_stressed_in_its_own_world_and_refused_in_others(racer, tmp_path):
    result = anylane.stress(racer, parameters=["power", "start_speed"], episodes=1, jobs=1, out=tmp_path)
    assert ({sweep.parameter for sweep in result.sweeps}, result.setup.steps) == ({"power", "start_speed"}, 1000)
    for call, message in [
        (lambda: anylane.evaluate(racer, world="duckie"), "cannot drive in duckie"),
        (lambda: anylane.evaluate(racer, map="loop_empty"), "its own tracks"),
        (lambda: anylane.compare([racer]), "lane following"),
        (lambda: anylane.linearize(racer), "cannot drive in the racing world"),
    ]:
        with pytest.raises(anylane.UserError, match=message):
            call()


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("racing", {"control": {"learner": "pid"}}, "cannot race"),
        ("racing", {"control": {"centring": 1}}, "for lane following"),
        ("racing", {"control": {"svea": True}}, "svea must be False"),
        ("racing", {"perception": {"frame_size": (48, 64)}}, "use a square"),
        ("racing", {"perception": {"method": "sup", "frame_size": (48, 64)}}, "not for the racing world"),
        ("racing-dqn", {"control": {"learner": "ppo"}}, "learner must be dqn"),
        ("racing-dqn", {"control": {"steps": 1000}}, "would learn nothing"),
        ("racing-dqn", {"perception": {"frames": 1000}}, "no effect"),
        ("duckie", {"control": {"repeat": 2}}, "for the racing and town worlds"),
        ("duckie", {"control": {"off_road": 2}}, "the racing world"),
    ],
)
def test_settings_that_cannot_work_are_refused(name, changes, message):
    with pytest.raises(anylane.UserError, match=message):
        resolve(name, None, changes, None)


def test_the_thesis_preset_has_cleanrls_atari_settings_and_network(tmp_path):
    run = begun(tmp_path / "run", "racing-dqn-dr", "thesis")
    control = run.recipe.control
    assert (control.steps, control.replay, control.batch, control.batch / control.epochs) == (10**6, 10**6, 32, 4)
    assert (control.repeat, control.stack, control.double, control.return_steps) == (4, 4, False, 1)
    small = run.recipe.changed({"control": {"replay": 1000}})
    with practice_task(small, None, CPU) as task:
        learner = learner_class(control)(task, 0, CPU)
    assert sum(weight.numel() for weight in learner.result().parameters()) == 1_686_693
    assert sum(array.nbytes for array in learner._replay.arrays().values()) * 1000 < 7.1e9


def test_a_replay_that_cannot_fit_is_refused_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 4 * 2**30}))
    with pytest.raises(anylane.UserError, match=r"1,000,000 steps needs 7\.1 GB.*lower --control.replay"):
        anylane.train("racing-dqn", preset="thesis", out=tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "layers", "meaning"),
    [
        ("racing", "gymnasium", "gymnasium"),
        ("racing-dqn-dr", "visual", "visual"),
        ("racing-dqn-dr", "dynamics", "dynamics"),
        ("racing-dqn-dr", ["dynamics", "gymnasium"], "dynamics, gymnasium"),
        ("racing-dqn-dr", "grip=0.5", "gymnasium, grip=0.5"),
    ],
)
def test_gymnasiums_colours_overlay_as_a_group_does(name, layers, meaning):
    assert str(resolve(name, None, {"randomization": layers}, None).ranges) == meaning


def test_a_lost_car_counts_against_adaptive_ranges():
    with practice_task(resolve("racing", "smoke", {"control": {"sampler": "adr"}}, None), None, CPU) as task:
        reports, ended = [], 0
        task.world.sampler.report = lambda _, succeeded: reports.extend(succeeded)
        task.reset()
        for _ in range(150):
            _, _, is_over, infos = task.step(np.tile(np.float32([0, 1]), (task.num_envs, 1)))
            ended += sum(over and not info for over, info in zip(is_over, infos, strict=True))
        assert reports == [False] * ended != []


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("racing", {}),
        ("racing", {"control": {"learner": "td3", "steps": 1024}}),
        ("racing-dqn-dr", {"control": {"svea": True, "episode_steps": 40}, "perception": {"method": "colour"}}),
    ],
)
def test_a_stopped_training_resumes_to_the_same_result(tmp_path, name, changes):
    whole, stopped = (begun(tmp_path / each, name, **changes) for each in ("whole", "stopped"))
    assert_resumes(whole, stopped)
    assert whole.weights_file("control").stat().st_mode == whole.config_file.stat().st_mode
    if name != "racing":
        assert {"episode_score", "episode_length", "q_value", "overestimation"} < whole.curve("control")[-1].keys()


def test_the_file_holds_each_choice_and_stacks_frames_as_training_does(tmp_path):
    run = begun(tmp_path / "run", "racing-dqn-dr", control={"envs": 1, "stack": 3, "staggered": False})
    torch.manual_seed(0)
    run.write_weights("control", Driver(run.recipe.perception, run.recipe.control).controller)
    export(module := run.load_driver().requires_grad_(False), run.driver_file, "racing", 50)
    file, size = anylane.DriverFile(run), module.encoder.size
    with practice_task(run.recipe, None, CPU) as task:
        observation = task.reset()
        for _ in range(5):
            chosen = int(module.controller.output(module.controller.hidden(torch.tensor(observation))).argmax())
            frame = task.world.render(0, "randomized", file.frame_size)[0]
            for shown in (frame, *[np.zeros_like(frame)] * 3):
                outputs = file(shown)
                assert outputs["action"] == pytest.approx(CHOICES[chosen])
            np.testing.assert_allclose(outputs["next_memory"][3:-1], observation[0, : 2 * size], atol=1)
            observation = task.step(np.array([3]))[0]
        assert task.world.steps[0] == 20


def test_the_instruments_are_read_and_scenes_repeat():
    recipe = resolve("racing", None, {"perception": {"frames": 4096}}, None)
    scenes = RaceStream(Shape(128, (48, 48)), recipe.ranges, 0, "own")
    first = scenes.batch(17, ["randomized"])
    point = PerceptionTrainer(recipe.perception, scenes, 0, CPU).train_round(0)
    assert point["speed_error"] < 1  # its bar moves in steps of 2.5
    again = scenes.batch(17, ["randomized"])
    assert np.array_equal(first.labels, again.labels)
    assert np.array_equal(first.frames["randomized"], again.frames["randomized"])


def test_svea_changes_all_the_ground_of_a_stack_alike_and_no_instrument():
    encoder = make_encoder(resolve("racing-dqn", None, {}, None).perception)
    stack = torch.randint(255, (1, encoder.size), generator=torch.Generator().manual_seed(0)).repeat(1, 2)
    before, after = stack.view(2, 40, 40, -1), encoder.augment(stack).view(2, 40, 40, -1)
    assert torch.equal(after[:, 35:], before[:, 35:].float())
    assert torch.allclose(after[0, 1:34], after[1, 1:34])
    assert not torch.allclose(after[0, :35], before[0, :35].float(), atol=20)


@pytest.mark.parametrize(("name", "fails"), [("racing-dqn", True), ("racing", False)])
def test_where_tiles_pay_a_car_that_faces_backwards_has_failed(name, fails):
    with practice_task(resolve(name, "smoke", {"randomization": "start_angle=3"}, None), None, CPU) as task:
        task.reset()
        is_over = task.step(np.zeros((task.num_envs, *task.action_space.shape), task.action_space.dtype))[2]
    assert set(is_over) == {fails}


def test_tiles_pay_no_more_above_the_paid_speed():
    def paid(speed):
        changes = {"randomization": f"start_speed={speed}", "control": {"paid_speed": 40}}
        with practice_task(resolve("racing-dqn", "smoke", changes, None), None, CPU) as task:
            task.reset()
            task.world.step(task.world.all, np.zeros((task.num_envs, 3)))
            return task._paid(np.resize([3.0, -0.1], task.num_envs))[:2].tolist()

    assert paid(30) == [3, -0.1]
    assert paid(80) == pytest.approx([1.5, -0.1], rel=0.02)


def test_a_step_of_grey_is_the_same_edge_at_any_level_and_either_way():
    encoder = make_encoder(resolve("racing-dqn", None, {}, None).perception)
    frames = torch.tensor([20, 200], dtype=torch.uint8).view(2, 1, 1, 1).repeat(1, 40, 40, 3)
    frames[0, 10:], frames[1, 10:] = 23, 197
    edges = encoder(frames).view(2, 40, 40, 2)[..., 1]
    assert (edges[:, 10] == 184).all()
    assert (edges != 128).sum() == 2 * 40


@pytest.mark.parametrize(("method", "side"), [("grey", 40), ("colour", 42)])
def test_dqns_first_layer_reads_each_patch_apart(method, side):
    changes = {"perception": {"method": method, "frame_size": (side, side), "channels": (8,)}}
    encoder = make_encoder(resolve("racing-dqn", None, changes, None).perception)
    network, stacks = encoder.reader(2)[0], torch.zeros(2, 2, side, side, encoder.settings.planes, dtype=torch.uint8)
    network.dense, stacks[1, :, 4:8, 36:40] = torch.nn.Identity(), 255
    blank, marked = network(stacks.flatten(1)).unflatten(1, (-(-side // 4), -1, 8))
    assert (blank != marked).any(dim=2).nonzero().tolist() == [[1, 9]]


def test_ppo_learns_to_race():
    control = {"steps": 200_000, "envs": 128, "batch": 512, "sensor": "ideal", "episode_steps": 300}
    recipe = resolve("racing", None, {"control": control}, None)
    with practice_task(recipe, None, CPU) as task:
        learner = learner_class(recipe.control)(task, 0, CPU)
        for number in range(learner.rounds):
            learner.train_round(number)
        assert task.trial(learner.result(), task.world.all).gain.mean() > 150  # straight ahead earns about 50


def test_a_study_of_races_has_their_metrics(tmp_path):
    (path := tmp_path / "study.yaml").write_text("arms: [racing, racing-dqn]\nconditions: [none, gymnasium]")
    plan = make_plan(path, None, {})
    assert (plan.file.metrics[0], {test["world"] for test in plan.conditions.values()}) == ("score", {"racing"})
    (tmp_path / "mine.py").write_text("def train(seed): ...")
    path.write_text("arms: {racing-dqn: , mine: {function: 'mine:train'}}")
    assert {test["world"] for test in make_plan(path, None, {}).conditions.values()} == {"racing"}
    path.write_text("arms: [racing]\nmetrics: offset_cm")
    with pytest.raises(anylane.UserError, match="offset_cm is not measured in the racing world"):
        make_plan(path, None, {})
    path.write_text("arms: [racing, duckie]")
    with pytest.raises(anylane.UserError, match="two studies"):
        make_plan(path, None, {})
