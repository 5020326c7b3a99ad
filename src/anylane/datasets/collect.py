"""`anylane.collect`: store labelled scenes in three renderings."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from anylane.bridges import Simulator, match_simulator
from anylane.bridges.duckietown import THESIS_MAPS, check_official
from anylane.common.capacity import check_disk
from anylane.common.documents import listed
from anylane.common.errors import UserError, match_name, within
from anylane.common.files import locked
from anylane.common.progress import progress_bars
from anylane.common.workers import Workers, job_count
from anylane.datasets.duckie_scenes import OTHER_MAPS, DuckieStream, validation_stream
from anylane.datasets.frame_shape import check_camera_shape
from anylane.datasets.scenes import RENDERINGS, Shape
from anylane.datasets.stored import HEADER_NAME, SHARD_PIXELS, Dataset, Header, Split
from anylane.onboard.folders import new_folder, user_path
from anylane.randomization.settings import Layers, Randomization
from anylane.randomization.streams import derive_seed
from anylane.worlds import find_world
from anylane.worlds.duckie.map_files import find_map, installed_maps, load_map
from anylane.worlds.duckie.parameters import PARAMETERS
from anylane.worlds.spaces import checked_size

Maps = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_MOST_IN_SHARD, _MOST_IN_OFFICIAL_SHARD = 256, 32  # so that a kill loses seconds


def collect(
    world: str = "duckie",
    *,
    scenes: int | None = None,
    validation_scenes: int | None = None,
    on: Simulator | None = None,
    map: Maps | None = None,
    validation_map: Maps | None = None,
    randomization: Layers = None,
    size: tuple[int, int] | None = None,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> Dataset:
    """Write a dataset: by default 20,000 scenes of 120 x 160 in generated towns, and a tenth as many for validation.

    `randomization` is laid over `visual`. With `resume`, the dataset in `out` is finished with its own settings.
    """
    if resume and out is None:
        raise UserError("--resume needs --out, the folder of the dataset to finish")
    is_begun = out is not None and (user_path(out) / HEADER_NAME).exists()
    if is_begun and not resume:
        raise UserError(f"{out} already holds a dataset, which is never overwritten; add --resume or change --out")
    given = {
        "world": match_name(find_world(world).name, ["duckie"], "world with scenes"),
        "scenes": scenes,
        "validation_scenes": validation_scenes,
        "on": on and match_simulator(on),
        "maps": _names(map) if map else None,
        "validation_maps": _names(validation_map) if validation_map else None,
        "randomization": _ranges("visual").overlay(randomization).written() if randomization else None,
        "size": size and check_camera_shape(checked_size(size)),
        "seed": seed,
    }
    given, jobs = {name: value for name, value in given.items() if value is not None}, job_count(jobs)
    if out is not None and is_begun:
        dataset = Dataset(out)
        if different := [name for name, value in given.items() if value != getattr(dataset.header, name)]:
            raise UserError(f"cannot resume with another {', '.join(different)}; leave the settings out")
    else:
        header = _new_header(given)
        with locked(folder := new_folder(out, "dataset")):
            dataset = Dataset.begin(new_folder(folder, "dataset"), header)  # unless another process just began one

    # A job in the official simulator is several processes already.
    threads = ThreadPoolExecutor(1 if dataset.header.on == "official" else jobs)
    with locked(dataset.folder), progress_bars(progress) as bars, threads, closing(Workers()) as workers:
        if progress:
            bars.console.out(f"If stopped, continue with --resume --out {dataset.folder}", highlight=False)
        calls = [threads.submit(workers.call, _fill, dataset.folder.absolute(), *shard) for shard in dataset.missing()]
        for number, call in enumerate(bars.track(as_completed(calls), len(calls), description="Collecting")):
            shard_bytes = call.result()
            if number == 0:  # only a shard tells how well these scenes compress
                left = sum(not each.done() for each in calls)
                check_disk(dataset.folder, left * shard_bytes, "the dataset", "make room and add --resume")
    return dataset


def _new_header(given: dict[str, Any]) -> Header:
    is_official, size = given.get("on") == "official", given.get("size", (120, 160))
    most = _MOST_IN_OFFICIAL_SHARD if is_official else _MOST_IN_SHARD
    usual = {
        "on": "own",
        "seed": 0,
        "size": size,
        "scenes": 20_000,
        "validation_scenes": max(given.get("scenes", 20_000) // 10, 1),
        "maps": THESIS_MAPS if is_official else (),
        "validation_maps": OTHER_MAPS if is_official else (),
        "shard_scenes": max(min(SHARD_PIXELS // (size[0] * size[1]), most), 1),
        "randomization": _ranges("visual").written(),
    }
    with within("settings"):
        header = Header.model_validate(usual | given)
    _ranges(header.randomization).check_effect()
    if is_official:
        check_official(_ranges(header.randomization))
    trained_on = [load_map(each).tiles for each in header.maps]
    if shared := [each for each in header.validation_maps if load_map(each).tiles in trained_on]:
        raise UserError(f"{shared[0]} is among the training maps; choose another --validation-map")
    return header


def _ranges(layers: Layers) -> Randomization:
    return Randomization(PARAMETERS).overlay(layers).simplified()


def _names(maps: Maps) -> list[str]:
    """As they can be found again from any working directory."""
    paths = map(find_map, listed(maps))
    installed = {path: name for name, path in installed_maps().items()}
    return list(dict.fromkeys(installed.get(path, str(path.absolute())) for path in paths))


def _fill(folder: Path, split: Split, number: int) -> int:
    """Returns the size of the shard's file."""
    dataset, stream = _open(folder, split)
    batch, world = stream.batch(number, RENDERINGS), stream.survey.world
    truth = world.truth()
    arrays = batch.frames | {
        "labels": batch.labels,
        "poses": np.column_stack([truth[name] for name in ("x", "z", "heading")]),
        "towns": truth["town"],
    }
    if dataset.header.on == "own":
        arrays["parameters"] = world.sampler.records.view(np.ndarray)
    count = dataset.header.shard_sizes(split)[number]
    dataset.write(split, number, {name: array[:count] for name, array in arrays.items()})
    return dataset.shard_file(split, number).stat().st_size


@cache  # a worker serves one dataset
def _open(folder: Path, split: Split) -> tuple[Dataset, DuckieStream]:
    header = (dataset := Dataset(folder)).header
    shape, ranges = Shape(header.shard_scenes, header.size), _ranges(header.randomization)
    if split == "validation":
        return dataset, validation_stream(shape, ranges, header.on, header.validation_maps)
    return dataset, DuckieStream(shape, ranges, derive_seed(header.seed, "dataset"), on=header.on, maps=header.maps)
