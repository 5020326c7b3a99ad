"""Gives each stage's trainer what it learns from."""

import json
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager

import torch

from anylane.bridges.duckietown import SMALLEST_SIZE, THESIS_MAPS, OfficialDuckieWorld
from anylane.common.compiled import Array
from anylane.common.files import write_atomically
from anylane.control.ppo import ControlTrainer
from anylane.control.sensor import Sensor, SimulatedSensor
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
from anylane.worlds.duckie.world import DuckieWorld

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
    seed, ranges = derive_seed(recipe.seed, "control"), recipe.ranges
    if recipe.on == "official":
        view = rendering_of(METHODS[recipe.perception.method].input)
        world: DuckieWorld = OfficialDuckieWorld(
            len(THESIS_MAPS),
            map=THESIS_MAPS,
            randomization=ranges,
            action="wheels",
            observation=view,
            size=max(recipe.perception.frame_size, SMALLEST_SIZE),
        )
    else:
        world = DuckieWorld(settings.envs, randomization=ranges, town_seed=seed, action="wheels")
    with closing(world):
        sensor: Sensor = SimulatedSensor(world.num_envs, settings.sensor_noise)
        if settings.sensor == "camera":
            encoder = make_encoder(recipe.perception)
            if "perception" in recipe.stages:
                run.load_weights("perception", encoder)
            sensor = CameraSensor(Eyes(encoder, settings), settings.temperature, device)
        yield ControlTrainer(settings, world, sensor, seed, device)


TRAINERS = {"perception": _perception, "control": _control}
