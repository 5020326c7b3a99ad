"""Gives each stage's trainer what it learns from."""

import json
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any

import torch

from anylane.bridges.duckietown import SMALLEST_SIZE, THESIS_MAPS, OfficialDuckieWorld
from anylane.common.compiled import Array
from anylane.common.files import write_atomically
from anylane.control.learners import learner_class
from anylane.control.sensor import IdealSensor, Sensor, SimulatedSensor
from anylane.control.task import SteeringTask
from anylane.datasets.real import load_real
from anylane.datasets.scenes import Scenes, Shape, Stream, validation_stream
from anylane.datasets.stored import Dataset, Epochs
from anylane.driver.eyes import CameraSensor, Eyes
from anylane.learning.trainer import Trainer
from anylane.perception.encoder import Encoder, LaneEncoder, make_encoder
from anylane.perception.inspection import inspect
from anylane.perception.methods import METHODS, rendering_of
from anylane.perception.trainer import PerceptionTrainer
from anylane.randomization.streams import derive_seed
from anylane.reports.drive import real_estimates
from anylane.reports.media import encode_picture, grid
from anylane.runs.folder import Run
from anylane.runs.inputs import Inputs
from anylane.runs.recipes import Recipe
from anylane.worlds import EPISODE_STEPS
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.lane.world import LaneWorld
from anylane.worlds.wheeled.world import WheeledWorld

_VALIDATION_BATCH = 64


@contextmanager
def _perception(run: Run, inputs: Inputs, device: torch.device) -> Iterator[Trainer]:
    """Inspects the encoder on the way out, while its data is at hand."""
    recipe, settings = run.recipe, run.recipe.perception
    seed, shape = derive_seed(recipe.seed, "perception"), Shape(settings.batch, settings.frame_size, settings.top)
    real = load_real(inputs.real, shape) if inputs.real else None
    dataset = Dataset(inputs.dataset) if inputs.dataset else None
    scenes: Scenes = (
        Epochs(dataset, "train", shape, seed, settings.scenes)
        if dataset
        else Stream(shape, recipe.ranges, seed, on=recipe.on, count=settings.scenes)
    )
    with closing(scenes):
        yield (trainer := PerceptionTrainer(settings, scenes, seed, device, real))

    count = min(settings.validation_scenes, dataset.header.validation_scenes if dataset else math.inf)
    shape = shape._replace(scenes=int(min(count, _VALIDATION_BATCH)))
    scenes = Epochs(dataset, "validation", shape, 0) if dataset else validation_stream(shape, recipe.ranges, recipe.on)
    with closing(scenes):
        _write_inspection(run, trainer.result().cpu().eval(), scenes, int(count // shape.scenes), real)


def _write_inspection(run: Run, encoder: Encoder, scenes: Scenes, batches: int, real: Array | None) -> None:
    found = inspect(encoder, scenes, batches, real)
    if real is not None and isinstance(encoder, LaneEncoder):
        found.sheets["estimates"] = real_estimates(encoder, real)
    for name, rows in found.sheets.items():
        write_atomically(run.sheet_file(name), encode_picture(grid(rows.reshape(-1, *rows.shape[2:]), rows.shape[1])))
    write_atomically(run.validation_file, json.dumps({"figures": found.figures, "kl_nats": found.information}))


@contextmanager
def _control(run: Run, inputs: Inputs, device: torch.device) -> Iterator[Trainer]:
    recipe, settings = run.recipe, run.recipe.control
    testing = settings.model_copy(update={"envs": settings.test_episodes, "sampler": "uniform"})
    tested = recipe.model_copy(update={"on": "own", "control": testing})
    with (
        steering_task(recipe, run, device) as task,
        steering_task(tested, run, device, EPISODE_STEPS) if settings.test_episodes else nullcontext() as test,
    ):
        yield learner_class(settings)(task, derive_seed(recipe.seed, "control"), device, test)


@contextmanager
def steering_task(
    recipe: Recipe, weights: Run, device: torch.device | str, episode_steps: int | None = None
) -> Iterator[SteeringTask]:
    """`weights` holds the encoder, if the controller sees through one."""
    settings, seed = recipe.control, derive_seed(recipe.seed, "control")
    with closing(_practice_world(recipe, seed, episode_steps or settings.episode_steps)) as world:
        sensor: Sensor = IdealSensor(settings.labels or recipe.perception.labels)
        if settings.sensor == "simulated":
            sensor = SimulatedSensor(world.num_envs, settings.sensor_noise)
        elif settings.sensor == "camera":
            encoder = make_encoder(recipe.perception)
            if "perception" in recipe.stages:
                weights.load_weights("perception", encoder)
            sensor = CameraSensor(Eyes(encoder, settings), settings.temperature, torch.device(device))
        yield SteeringTask(settings, world, sensor, seed)


def _practice_world(recipe: Recipe, seed: int, episode_steps: int) -> WheeledWorld:
    settings = recipe.control
    options: dict[str, Any] = {"action": "wheels", "episode_steps": episode_steps}
    if recipe.on == "official":
        view = rendering_of(METHODS[recipe.perception.method].input) if settings.sensor == "camera" else "state"
        options |= {"observation": view, "size": max(recipe.perception.frame_size, SMALLEST_SIZE)}
        return OfficialDuckieWorld(len(THESIS_MAPS), map=THESIS_MAPS, randomization=recipe.ranges, **options)
    world = (
        LaneWorld(settings.envs, **options)
        if recipe.world == "lane"
        else DuckieWorld(settings.envs, town_seed=seed, **options)
    )
    # Without the ranges that it never meets, which an adaptive sampler would spend episodes on
    world.randomize(recipe.for_stage("control").ranges, settings.sampler, settings.target_success)
    return world


TRAINERS = {"perception": _perception, "control": _control}
