"""Gives the controller's trainer a world to practise in, and a sensor."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any

import torch

from anylane.bridges.car_racing import OfficialRacingWorld
from anylane.bridges.carla.world import CarlaWorld
from anylane.bridges.duckietown import SMALLEST_SIZE, THESIS_MAPS, OfficialDuckieWorld
from anylane.common.devices import has_cuda_compiler
from anylane.control.learners import learner_class
from anylane.control.sensors.base import Sensor, StandIn
from anylane.control.sensors.racing import RaceSensor
from anylane.control.sensors.town import TownSensor
from anylane.control.sensors.wheeled import IdealSensor, SimulatedSensor
from anylane.control.tasks.base import Task
from anylane.control.tasks.racing import RacingTask
from anylane.control.tasks.steering import SteeringTask
from anylane.control.tasks.town import TownTask
from anylane.driver.eyes import CameraSensor, Eyes
from anylane.learning.trainer import Trainer
from anylane.perception.encoders import make_encoder
from anylane.perception.methods import METHODS, rendering_of
from anylane.randomization.streams import derive_seed
from anylane.runs.folder import Run
from anylane.runs.inputs import Inputs
from anylane.runs.recipes import Recipe
from anylane.worlds import Family, find_world
from anylane.worlds.base import World

_TASKS: dict[Family, type[Task]] = {"wheeled": SteeringTask, "racing": RacingTask, "town": TownTask}
_STAND_INS: dict[Family, type[StandIn]] = {"wheeled": SimulatedSensor, "racing": RaceSensor, "town": TownSensor}
_OFFICIAL_RACES = 4  # processes at most


@contextmanager
def control_trainer(run: Run, inputs: Inputs, device: torch.device) -> Iterator[Trainer]:
    recipe, settings = run.recipe, run.recipe.control
    testing = settings.model_copy(update={"envs": settings.test_episodes, "sampler": "uniform"})
    tested = recipe.model_copy(update={"on": "own", "control": testing})
    steps = find_world(recipe.world).episode_steps
    # Small dense networks learn faster on the CPU than a GPU can be given their work.
    learning_device = device if METHODS[recipe.perception.method].gives_pixels else torch.device("cpu")
    with (
        practice_task(recipe, run, device) as task,
        practice_task(tested, run, device, steps) if settings.test_episodes else nullcontext() as test,
    ):
        yield learner_class(settings)(task, derive_seed(recipe.seed, "control"), learning_device, test)


@contextmanager
def practice_task(
    recipe: Recipe, weights: Run, device: torch.device | str, episode_steps: int | None = None
) -> Iterator[Task]:
    """`weights` holds the encoder, if the controller sees through one."""
    settings, seed = recipe.control, derive_seed(recipe.seed, "control")
    with closing(_practice_world(recipe, seed, episode_steps or settings.episode_steps)) as world:
        sensor: Sensor
        if settings.sensor == "camera":
            encoder = make_encoder(recipe.perception)
            if "perception" in recipe.stages:
                weights.load_weights("perception", encoder)
            sensor = CameraSensor(Eyes(encoder, settings), settings.temperature, torch.device(device))
            if draws_on_gpu(recipe, device):
                world.use_gpu(for_steps=False)
        elif settings.sensor == "ideal" and recipe.family == "wheeled":  # only these have a choice of labels
            sensor = IdealSensor(settings.labels or recipe.perception.labels)
        else:
            sensor = _STAND_INS[recipe.family](world.num_envs, settings.sensor_noise * (settings.sensor == "simulated"))
        yield _TASKS[recipe.family](settings, world, sensor, seed)


def _practice_world(recipe: Recipe, seed: int, episode_steps: int) -> World:
    settings = recipe.control
    options: dict[str, Any] = {"episode_steps": episode_steps} | (
        {"action": "wheels"} if recipe.family == "wheeled" else {}
    )
    if recipe.is_on_server:
        return CarlaWorld(town=recipe.town, randomization=recipe.ranges, **recipe.server.model_dump(), **options)
    if recipe.on == "official" and recipe.world == "racing":
        return OfficialRacingWorld(min(settings.envs, _OFFICIAL_RACES), randomization=recipe.ranges, **options)
    if recipe.on == "official":
        view = rendering_of(METHODS[recipe.perception.method].input) if settings.sensor == "camera" else "state"
        options |= {"observation": view, "size": max(recipe.perception.frame_size, SMALLEST_SIZE)}
        return OfficialDuckieWorld(len(THESIS_MAPS), map=THESIS_MAPS, randomization=recipe.ranges, **options)
    if recipe.world in ("duckie", "town"):
        options |= {"town_seed": seed} | ({"town": recipe.town} if recipe.town else {})
    options |= {"sampler": settings.sampler, "target_success": settings.target_success}
    # Without the ranges that it never meets, which an adaptive sampler would spend episodes on
    return find_world(recipe.world).make(settings.envs, randomization=recipe.for_stage("control").ranges, **options)


def draws_on_gpu(recipe: Recipe, device: torch.device | str) -> bool:
    """A controller of pixels keeps its frames on the host, where its small batches are drawn as quickly."""
    is_encoded = not METHODS[recipe.perception.method].gives_pixels
    return torch.device(device).type == "cuda" and recipe.on == "own" and is_encoded and has_cuda_compiler()
