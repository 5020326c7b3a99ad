"""The format of a dataset on disk, and reading one a shard at a time. docs/datasets.md describes it."""

import io
import math
import os
import zipfile
import zlib
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from anylane.bridges import Simulator
from anylane.common.compiled import Array
from anylane.common.documents import read_yaml
from anylane.common.errors import UserError, within
from anylane.common.files import write_atomically
from anylane.common.models import Model, Seed, readable_version
from anylane.datasets.scenes import RENDERINGS, Batch, Shape
from anylane.onboard.folders import user_path
from anylane.worlds.wheeled.columns import LABELS

FORMAT_VERSION = 1
HEADER_NAME = "dataset.yaml"
SHARD_PIXELS = 256 * 120 * 160  # at most, in each rendering
_MOST_SHARDS = 10**6
Split = Literal["train", "validation"]
SPLITS: tuple[Split, ...] = get_args(Split)


class Header(Model):
    """All that decides a dataset's content."""

    format_version: Annotated[int, readable_version(FORMAT_VERSION)] = FORMAT_VERSION
    world: str
    on: Simulator
    seed: Seed
    size: tuple[PositiveInt, PositiveInt]
    scenes: int = Field(ge=1, le=10**8)
    validation_scenes: int = Field(ge=1, le=10**8)
    maps: list[str]
    """Empty for generated towns."""
    validation_maps: list[str]
    shard_scenes: PositiveInt
    randomization: dict[str, Any]

    @model_validator(mode="after")
    def _is_within_limits(self) -> "Header":
        if self.shard_scenes * math.prod(self.size) > SHARD_PIXELS:
            raise ValueError(f"a shard has more than the limit of {SHARD_PIXELS:,} pixels")
        if self.scenes + self.validation_scenes > _MOST_SHARDS * self.shard_scenes:
            raise ValueError(f"it has more than the limit of {_MOST_SHARDS:,} shards")
        return self

    def shard_sizes(self, split: Split) -> list[int]:
        count = self.scenes if split == "train" else self.validation_scenes
        return [min(self.shard_scenes, count - first) for first in range(0, count, self.shard_scenes)]


class Dataset(os.PathLike[str]):
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = user_path(folder)
        if not (file := self.folder / HEADER_NAME).is_file():
            raise UserError(f"{self.folder} is not a dataset: it has no {HEADER_NAME}; make one with `anylane collect`")
        content = read_yaml(file)
        with within(file):
            self.header = Header.model_validate(content)

    @classmethod
    def begin(cls, folder: Path, header: Header) -> "Dataset":
        write_atomically(folder / HEADER_NAME, header.as_yaml())
        return cls(folder)

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Dataset({str(self.folder)!r})"

    def shard_file(self, split: Split, number: int) -> Path:
        return self.folder / f"{split}-{number:06}.npz"

    def missing(self) -> list[tuple[Split, int]]:
        shards = ((split, number) for split in SPLITS for number in range(len(self.header.shard_sizes(split))))
        return [shard for shard in shards if not self.shard_file(*shard).exists()]

    def read(self, split: Split, number: int, names: Collection[str] | None = None) -> dict[str, Array]:
        """One shard's arrays. Those that are not named are not read."""
        file = self.shard_file(split, number)
        try:
            with file.open("rb") as content, np.load(content) as shard:
                # Three renderings and the rest, so that a small file cannot unpack into all of the memory
                if sum(each.file_size for each in shard.zip.infolist()) <= 10 * SHARD_PIXELS:
                    arrays = {name: shard[name] for name in names or shard}
                    if self._fits(arrays, self.header.shard_sizes(split)[number]):
                        return arrays
        except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError, MemoryError):
            pass
        raise UserError(f"{file} is damaged; delete it, and run `anylane collect --resume`")

    def _fits(self, arrays: Mapping[str, Array], count: int) -> bool:
        shapes = dict.fromkeys(RENDERINGS, (*self.header.size, 3)) | {"labels": (LABELS,)}
        return all(each.shape == (count, *shapes.get(name, each.shape[1:])) for name, each in arrays.items())

    def write(self, split: Split, number: int, arrays: Mapping[str, Array]) -> None:
        content = io.BytesIO()
        # NumPy's own writer compresses three times slower, for a few percent.
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)
        write_atomically(self.shard_file(split, number), content.getvalue())

    def check_usable(self, size: tuple[int, int]) -> None:
        if missing := self.missing():
            raise UserError(
                f"{self.shard_file(*missing[0])} is missing; "
                f"finish the dataset with `anylane collect --resume --out {self.folder}`"
            )
        if size[0] > self.header.size[0]:
            raise UserError(f"{self.folder} has frames of {self.header.size}, and this recipe needs at least {size}")


class Epochs:
    """Each epoch shuffles the shards and the scenes in each. A shard is a fair sample, so that mixes well."""

    count: int | None

    def __init__(self, dataset: Dataset, split: Split, shape: Shape, seed: int, most: int | None = None) -> None:
        self._dataset, self._split, self._shape, self._seed = dataset, split, shape, seed
        ends = np.minimum(np.cumsum(dataset.header.shard_sizes(split)), most or math.inf).astype(int)
        self._sizes, self.count = np.diff(np.unique(ends), prepend=0), int(ends[-1])
        self._shard = lru_cache(1)(self._shuffled_shard)

    def batch(self, number: int, renderings: Collection[str]) -> Batch:
        parts, position, end = [], number * self._shape.scenes, (number + 1) * self._shape.scenes
        while position < end:
            epoch, place = divmod(position, int(self._sizes.sum()))
            order = np.random.default_rng([self._seed, epoch]).permutation(len(self._sizes))
            starts = np.cumsum(self._sizes[order]) - self._sizes[order]
            turn = int(np.searchsorted(starts, place, "right")) - 1
            first, shard = place - starts[turn], self._shard(epoch, int(order[turn]), tuple(renderings))
            parts.append({name: array[first : first + end - position] for name, array in shard.items()})
            position += len(parts[-1]["labels"])
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return Batch(joined.pop("labels"), joined)

    def close(self) -> None:
        self._shard.cache_clear()

    def _shuffled_shard(self, epoch: int, number: int, renderings: tuple[str, ...]) -> dict[str, Array]:
        arrays = self._dataset.read(self._split, number, ("labels", *renderings))
        order = np.random.default_rng([self._seed, epoch, number + 1]).permutation(self._sizes[number])
        return {
            name: self._shape.fit(each[order]) if name in renderings else each[order] for name, each in arrays.items()
        }
