"""Gives each stage's trainer what it learns from."""

import json
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any

import torch

from anylane.bridges.car_racing import OfficialRacingWorld
from anylane.bridges.carla.world import CarlaWorld
from anylane.bridges.duckietown import SMALLEST_SIZE, THESIS_MAPS, OfficialDuckieWorld
from anylane.common.compiled import Array
from anylane.common.devices import has_cuda_compiler
from anylane.common.files import write_atomically
from anylane.control.learners import learner_class
from anylane.control.sensors.base import Sensor, StandIn
from anylane.control.sensors.racing import RaceSensor
from anylane.control.sensors.town import TownSensor
from anylane.control.sensors.wheeled import IdealSensor, SimulatedSensor
from anylane.control.tasks.base import Task
from anylane.control.tasks.racing import RacingTask
from anylane.control.tasks.steering import SteeringTask
from anylane.control.tasks.town import TownTask
from anylane.datasets.duckie_scenes import DuckieStream, validation_stream
from anylane.datasets.race_scenes import RaceStream
from anylane.datasets.real import load_real
from anylane.datasets.scenes import VALIDATION_SEED, Scenes, Shape, Stream
from anylane.datasets.stored import Dataset, Epochs
from anylane.datasets.town_scenes import TownStream
from anylane.driver.eyes import CameraSensor, Eyes
from anylane.learning.trainer import Trainer
from anylane.perception.encoders import Encoder, LaneEncoder, make_encoder
from anylane.perception.inspection import inspect
from anylane.perception.methods import METHODS, rendering_of
from anylane.perception.trainer import PerceptionTrainer
from anylane.randomization.streams import derive_seed
from anylane.reports.lanes import real_estimates
from anylane.reports.media import encode_picture, grid
from anylane.runs.folder import Run
from anylane.runs.inputs import Inputs
from anylane.runs.recipes import Recipe
from anylane.worlds import Family, find_world
from anylane.worlds.base import World

_TASKS: dict[Family, type[Task]] = {"wheeled": SteeringTask, "racing": RacingTask, "town": TownTask}
_STAND_INS: dict[Family, type[StandIn]] = {"wheeled": SimulatedSensor, "racing": RaceSensor, "town": TownSensor}
_VALIDATION_BATCH = 64
_OFFICIAL_RACES = 4  # processes at most


@contextmanager
def _perception(run: Run, inputs: Inputs, device: torch.device) -> Iterator[Trainer]:
    """Inspects the encoder on the way out, while its data is at hand."""
    recipe, settings = run.recipe, run.recipe.perception
    seed, shape = derive_seed(recipe.seed, "perception"), Shape(settings.batch, settings.frame_size, settings.top)
    real = load_real(inputs.real, shape) if inputs.real else None
    dataset = Dataset(inputs.dataset) if inputs.dataset else None
    scenes = Epochs(dataset, "train", shape, seed, settings.scenes) if dataset else _stream(recipe, shape, seed)
    if isinstance(scenes, Stream) and _draws_on_gpu(recipe, device):
        scenes.world.use_gpu(for_steps=False)
    with closing(scenes):
        yield (trainer := PerceptionTrainer(settings, scenes, seed, device, real))

    count = min(settings.validation_scenes, dataset.header.validation_scenes if dataset else math.inf)
    shape = shape._replace(scenes=int(count // math.ceil(count / _VALIDATION_BATCH)))
    scenes = Epochs(dataset, "validation", shape, 0) if dataset else _stream(recipe, shape, None)
    with closing(scenes):
        _write_inspection(run, trainer.result().cpu().eval(), scenes, int(count // shape.scenes), real)


def _draws_on_gpu(recipe: Recipe, device: torch.device | str) -> bool:
    """A controller of pixels keeps its frames on the host, where its small batches are drawn as quickly."""
    is_encoded = not METHODS[recipe.perception.method].gives_pixels
    return torch.device(device).type == "cuda" and recipe.on == "own" and is_encoded and has_cuda_compiler()


def _stream(recipe: Recipe, shape: Shape, seed: int | None) -> Stream:
    """Without a seed, of the scenes for validation."""
    count = None if seed is None else recipe.perception.scenes
    own_seed = VALIDATION_SEED if seed is None else seed
    if recipe.family == "racing":
        return RaceStream(shape, recipe.ranges, own_seed, recipe.on, count)
    if recipe.family == "town":  # our own renderer draws a server's frames too
        return TownStream(shape, None if seed is None else recipe.town, own_seed, count)
    if seed is None:
        return validation_stream(shape, recipe.ranges, recipe.on)
    return DuckieStream(shape, recipe.ranges, seed, on=recipe.on, count=count)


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
            if _draws_on_gpu(recipe, device):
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


TRAINERS = {"perception": _perception, "control": _control}
