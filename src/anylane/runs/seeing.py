"""Gives the encoder's trainer its scenes, and inspects what it learnt."""

import json
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager

import torch

from anylane.common.compiled import Array
from anylane.common.files import write_atomically
from anylane.datasets.duckie_scenes import DuckieStream, validation_stream
from anylane.datasets.race_scenes import RaceStream
from anylane.datasets.real import load_real
from anylane.datasets.scenes import VALIDATION_SEED, Scenes, Shape, Stream
from anylane.datasets.stored import Dataset, Epochs
from anylane.datasets.town_scenes import TownStream
from anylane.learning.trainer import Trainer
from anylane.perception.encoders import Encoder, LaneEncoder
from anylane.perception.inspection import inspect
from anylane.perception.trainer import PerceptionTrainer
from anylane.randomization.streams import derive_seed
from anylane.reports.lanes import real_estimates
from anylane.reports.media import encode_picture, grid
from anylane.runs.folder import Run
from anylane.runs.inputs import Inputs
from anylane.runs.practice import draws_on_gpu
from anylane.runs.recipes import Recipe

_VALIDATION_BATCH = 64


@contextmanager
def perception_trainer(run: Run, inputs: Inputs, device: torch.device) -> Iterator[Trainer]:
    """Inspects the encoder on the way out, while its data is at hand."""
    recipe, settings = run.recipe, run.recipe.perception
    seed, shape = derive_seed(recipe.seed, "perception"), Shape(settings.batch, settings.frame_size, settings.top)
    real = load_real(inputs.real, shape) if inputs.real else None
    dataset = Dataset(inputs.dataset) if inputs.dataset else None
    scenes = Epochs(dataset, "train", shape, seed, settings.scenes) if dataset else _stream(recipe, shape, seed)
    if isinstance(scenes, Stream) and draws_on_gpu(recipe, device):
        scenes.world.use_gpu(for_steps=False)
    with closing(scenes):
        yield (trainer := PerceptionTrainer(settings, scenes, seed, device, real))

    count = min(settings.validation_scenes, dataset.header.validation_scenes if dataset else math.inf)
    shape = shape._replace(scenes=int(count // math.ceil(count / _VALIDATION_BATCH)))
    scenes = Epochs(dataset, "validation", shape, 0) if dataset else _stream(recipe, shape, None)
    with closing(scenes):
        _write_inspection(run, trainer.result().cpu().eval(), scenes, int(count // shape.scenes), real)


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
