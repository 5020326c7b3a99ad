import numpy as np
import pytest
import torch

import anylane
from anylane.control.controller import Network
from anylane.control.history import Filters, Stack
from anylane.control.learners.on_policy import Ppo
from anylane.control.sensors.wheeled import SimulatedSensor
from anylane.control.settings import ControlSettings
from anylane.control.tasks.steering import SteeringTask
from anylane.datasets.duckie_scenes import DuckieStream
from anylane.datasets.scenes import Shape
from anylane.perception.settings import PerceptionSettings
from anylane.perception.trainer import PerceptionTrainer
from anylane.worlds.duckie.survey import Survey
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.wheeled import estimate

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def curve(trainer, between=lambda: None):
    return [(trainer.train_round(number), between())[0] for number in range(trainer.rounds)]


def practice(settings, randomization):
    world = DuckieWorld(settings.envs, randomization=randomization, action="wheels")
    return SteeringTask(settings, world, SimulatedSensor(settings.envs, settings.sensor_noise), 0)


@pytest.mark.parametrize(
    ("method", "error", "share"),
    [
        ("duckie", "lookahead_error_cm", 0.4),
        ("sup", "lookahead_error_cm", 0.5),
        ("dvae-seg", "squared_error_nats", 0.7),
    ],
)
def test_perception_learns(method, error, share):
    settings = PerceptionSettings(method=method, frames=12_288, batch=32)
    points = curve(PerceptionTrainer(settings, DuckieStream(Shape(32, (48, 64), 16), "none", 0), 0, CPU))
    assert points[-1][error] < share * points[0][error]


def test_control_learns():
    points = curve(Ppo(practice(ControlSettings(steps=400_000, envs=256, rollout=32, batch=1024), "none"), 0, CPU))
    assert points[-1]["failures_per_1000_steps"] < 0.1 * max(point["failures_per_1000_steps"] for point in points)


def test_an_evaluation_in_the_middle_of_training_changes_nothing():
    def interrupt():
        anylane.evaluate(lambda _: torch.rand(1).item(), randomization="all", episodes=1)

    settings = ControlSettings(steps=2048, envs=32, rollout=16)
    assert curve(Ppo(practice(settings, "all"), 0, CPU), interrupt) == curve(Ppo(practice(settings, "all"), 0, CPU))


def test_scenes_are_fresh_repeatable_and_reach_outside_the_lane():
    survey = Survey(2000, "all", seed=1)
    first, second = survey.scatter(0), survey.scatter(1)
    assert not np.isin(first[:, 0], second[:, 0]).mean() > 0.01
    assert np.array_equal(survey.scatter(0), first)
    assert (abs(first[:, 0]) > 0.15).mean() > 0.02


@pytest.mark.parametrize("history", ["filters", "stack", "encoders", "both", "terms"])
def test_training_remembers_as_the_driver_does_and_only_a_reset_robot_forgets(history):
    torch.manual_seed(0)
    settings = ControlSettings(envs=4, sensor_noise=0, width=8, history=history)
    task, controller = practice(settings, "all"), Network(settings, SimulatedSensor.sight)
    controller.requires_grad_(False).output.weight.mul_(3)
    observations, memory, resets = task.reset(), torch.zeros(4, controller.history.memory_size), []
    for _ in range(80):
        lanes = torch.from_numpy(task.world.seen[:, estimate.COLUMNS] / estimate.SCALES)[:, :7]
        sensed = (torch.from_numpy(task.world.truth()[name]).float().view(4, -1) for name in controller.history.senses)
        steering, memory = controller(memory, lanes, *sensed)
        trained = controller.output(controller.hidden(torch.from_numpy(observations[:, : task.history.feature_size])))
        np.testing.assert_allclose(steering, trained.clamp(-2, 2), atol=1e-5)
        observations, _, done, _ = task.step(steering.numpy())
        memory[done] = 0
        resets.append(done.sum())
    assert 1 in resets


def test_a_time_out_hands_over_its_last_observation_and_a_crash_does_not():
    task = practice(ControlSettings(envs=2), "none")
    task.reset()
    task.world.steps[0] = 499
    task.world.robots["x"][1] = -5
    observations, _, done, infos = task.step(np.zeros((2, 1), np.float32))
    assert done.all()
    assert [info.get("TimeLimit.truncated", False) for info in infos] == [True, False]
    assert not np.array_equal(infos[0]["terminal_observation"], observations[0])


def test_the_history_does_not_depend_on_the_frame_rate():
    def after_a_step_change(dt):
        history, memory = Filters(7), torch.zeros(1, Filters(7).memory_size)
        for step in range(round(1 / dt) + 1):
            _, memory = history(memory, torch.full((1, 7), float(step > 0)), torch.tensor([[dt]]))
        return memory

    np.testing.assert_allclose(after_a_step_change(0.01), after_a_step_change(0.04), atol=0.04)


def test_a_stack_by_hand():
    history, features = Stack(1, 2, has_encoders=False), []
    memory = torch.zeros(1, history.memory_size)
    for step in (1.0, 2.0, 3.0, 4.0):
        shown, memory = history(memory, torch.tensor([[step]]))
        memory = history.remember(memory, torch.tensor([[-step / 4]]))
        features += shown.tolist()
    assert features == [[1, 1, 1, 0, 0], [2, 1, 1, -1, 0], [3, 2, 1, -2, -1], [4, 3, 2, -3, -2]]
