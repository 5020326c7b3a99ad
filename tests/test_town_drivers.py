"""Training, exporting and testing drivers of the Town world."""

import gymnasium as gym
import numpy as np
import pytest
import torch

import anylane
from anylane.common.errors import UserError
from anylane.control.learners import make_controller
from anylane.control.sensors.town import TownSensor
from anylane.datasets.scenes import Shape
from anylane.datasets.town_scenes import TownStream
from anylane.driver.module import Driver
from anylane.perception.encoders import make_encoder
from anylane.runs.practice import practice_task
from anylane.runs.resolve import resolve
from anylane.studies.plan import make_plan
from anylane.worlds.town import columns, estimate
from anylane.worlds.town.world import TownWorld


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return anylane.train("town", preset="smoke", episodes=1, out=tmp_path_factory.mktemp("runs") / "town")


def test_a_run_has_its_figures_and_its_page(run):
    assert list(run.metrics) == ["nominal", "thesis_ranges", "randomized"]
    assert "without a collision or a lane exit" in run.report_file.read_text(encoding="utf-8")
    assert run.video_file.stat().st_size > 10_000


def test_the_file_drives_as_the_module_does(run):
    file, module, env = anylane.DriverFile(run.folder), run.load_driver(), gym.make("anylane/Town-v0")
    seen, memory = env.reset(seed=0)[0], torch.zeros(module.controller.memory_size)
    for _ in range(150):
        with torch.no_grad():
            action, memory = module(torch.from_numpy(seen["birdeye"]), memory, torch.from_numpy(seen["state"]))
        np.testing.assert_allclose(file(seen)["action"], action, atol=1e-3)
        seen = env.step(env.unwrapped.world.fair_actions()[0])[0]
    assert np.isfinite(file(seen | {"state": np.full(4, np.nan)})["next_memory"]).all()
    with pytest.raises(UserError, match="takes a town's observation"):
        file(seen["birdeye"])
    with pytest.raises(UserError, match="cannot drive in racing"):
        anylane.evaluate(run.folder, world="racing")


def test_the_sensor_of_training_measures_traffic_as_the_encoder_does():
    world, encoder = TownWorld(64, vehicles=300), make_encoder(resolve("town", "smoke", {}, None).perception)
    world.reset(world.all, np.arange(64, dtype=np.uint64))
    for _ in range(150):
        world.step(world.all, world.fair_actions())
    wanted, seen = torch.from_numpy(TownSensor(64, 0)(world, world.all)), world.observe(world.all)
    measured = encoder._traffic(torch.from_numpy(seen["birdeye"]), encoder.in_metres(wanted))
    traffic = wanted[:, estimate.POINTS : -columns.STATE]
    for own, true, most in zip(measured.chunk(3, dim=1), traffic.chunk(3, dim=1), (0.05, 0.1, 0.3), strict=True):
        assert true.std() > 0.4
        assert (own - true).abs().quantile(0.95) < most
    state = encoder.with_state(measured, torch.from_numpy(seen["state"]))[:, -columns.STATE :]
    torch.testing.assert_close(state, wanted[:, -columns.STATE :])


def test_scenes_repeat_and_their_labels_lie_on_the_route():
    stream = TownStream(Shape(64, (256, 256)), None, 0)
    first = stream.batch(3, ["randomized"])
    stream.batch(0, [])
    np.testing.assert_array_equal(
        stream.batch(3, ["randomized"]).frames["randomized"], frames := first.frames["randomized"]
    )
    forward, right = first.labels[:, columns.FIRST_POINT :].reshape(64, -1, 2)[:, 2:6].T
    colours = frames[np.arange(64), (160 - 8 * forward).astype(int), (128 + 8 * right).astype(int)]
    assert (colours.max(axis=2) > 120).mean() > 0.98
    assert (colours[..., 2] == 255).mean() > 0.7


@pytest.mark.parametrize("preset", ["smoke", "thesis"])
def test_dqn_chooses_among_gym_carlas_actions_from_what_its_file_would_see(preset):
    recipe = resolve("town-dqn-dr", preset, {"control": {"envs": 2}}, None)
    driver = Driver(recipe.perception, recipe.control)
    controls = driver.controller.controls
    np.testing.assert_allclose(controls.to_action(torch.tensor(controls.levels)), columns.CHOICES, atol=1e-6)
    with practice_task(recipe, None, "cpu") as task:
        task.reset()
        features = task.step(np.array([7, 7]))[0][:, : driver.encoder.size]
        frames = torch.from_numpy(task.world.render(task.world.all, "birdeye", recipe.perception.frame_size))
        state = torch.from_numpy(task.world.observe(task.world.all)["state"])
    np.testing.assert_array_equal(driver.eyes(driver.encoder(frames), state), features)
    assert torch.equal(*(driver.eyes(driver.encoder(frames), state + k) for k in (0, 1))) == (preset == "thesis")


def test_a_function_is_scored_under_gym_carlas_reward():
    for action in (4, [0, 0]):
        summary = anylane.evaluate(lambda seen, action=action: action, world="town", episodes=1).summary
        assert (summary["mean_return"], summary["unharmed_pct"]) == pytest.approx((-100, 100))
    summary = anylane.evaluate(lambda seen: 8, world="town", episodes=3, randomization="traffic_density=0").summary
    assert (summary["lane_exits_pct"], summary["unharmed_pct"]) == (100, 0)


@pytest.mark.acceptance
def test_a_recipe_names_its_town_without_a_path(towns, tmp_path):
    (tmp_path / "mine.xodr").write_bytes((towns / "Town02.xodr").read_bytes() + b"\n")
    (file := tmp_path / "recipe.yaml").write_text("recipe: town\ntown: mine.xodr\n")
    assert resolve(file, None, {}, None).town.startswith("mine@")
    for town in (towns / "Town02.xodr", " town02"):
        assert resolve("town", None, {"town": town}, None).for_stage("control").town == "Town02"
    assert make_plan("towns", None, {}).file.metrics[0] == "mean_return"


@pytest.mark.parametrize(
    ("recipe", "changes", "words"),
    [
        ("duckie", {"town": "Town03"}, "a town is for the town world"),
        ("town", {"server": {"port": 3000}}, "with --on official"),
        ("town", {"control": {"learner": "pid"}}, "only steers"),
        ("racing", {"control": {"caution": 1}}, "it is for the town world"),
    ],
)
def test_settings_that_would_do_nothing_are_refused(recipe, changes, words):
    with pytest.raises(UserError, match=words):
        resolve(recipe, None, changes, None)


def test_a_trial_scores_the_step_that_fails():
    recipe = resolve("town", "smoke", {"control": {"envs": 2, "repeat": 1}}, None)
    with practice_task(recipe, None, "cpu", 1000) as task:
        controller, rewards, step = make_controller(recipe.control, task.sensor.sight), [], task.world.step
        controller.steer = lambda features: [torch.ones(len(features), 2)]
        task.world.step = lambda *given: rewards.append(step(*given)) or rewards[-1]
        trial = task.trial(controller, np.zeros(2, int))
    assert rewards[-1][1].all()
    assert trial.gain == pytest.approx(sum(each[0] for each in rewards))


def test_caution_also_keeps_the_steering_near_pure_pursuit():
    with practice_task(resolve("town", "smoke", {}, None), None, "cpu") as task:
        seen = torch.from_numpy(task.reset())
        outputs = torch.tensor(task.world.fair_actions() / columns.LIMITS).float()
        outputs[:, 0] = -2
        assert task.imprudence(seen, outputs).max() == 0
        assert task.imprudence(seen, outputs + torch.tensor([0, 0.5])).numpy() == pytest.approx(0.4**2, abs=1e-4)
