"""Scenes of the Duckie world, drawn on demand by our simulator or the official one."""

from collections.abc import Sequence
from dataclasses import replace

from anylane.bridges.duckietown import THESIS_MAPS, OfficialCameras
from anylane.common.compiled import Array
from anylane.common.files import NameOrPath
from anylane.datasets.scenes import VALIDATION_SEED, Shape, Stream
from anylane.randomization.settings import Layers
from anylane.worlds.duckie.map_files import load_map
from anylane.worlds.duckie.survey import Survey
from anylane.worlds.duckie.world import DuckieWorld

# Official maps for validation, with the same kinds of tile as those for training
OTHER_MAPS = ("small_loop", "ETHZ_autolab_technical_track")


class DuckieStream(Stream):
    world: DuckieWorld

    def __init__(
        self,
        shape: Shape,
        randomization: Layers,
        seed: int,
        *,
        on: str = "own",
        maps: Sequence[NameOrPath] = (),
        count: int | None = None,
    ) -> None:
        super().__init__(shape, seed, count)
        maps = maps or (THESIS_MAPS if on == "official" else ())
        self._cameras = OfficialCameras(maps, shape.size, randomization) if on == "official" else None
        towns = [replace(load_map(each), start=None) for each in maps]
        self.survey = Survey(shape.scenes, "none" if self._cameras else randomization, seed, towns)
        self.world = self.survey.world

    def close(self) -> None:
        if self._cameras:
            self._cameras.close()

    def _scatter(self, number: int) -> Array:
        return self.survey.scatter(number)

    def _draw(self, rendering: str) -> Array:
        return self._shape.fit(self._cameras.draw(self.world, rendering)) if self._cameras else super()._draw(rendering)


def validation_stream(shape: Shape, randomization: Layers, on: str, maps: Sequence[NameOrPath] = ()) -> DuckieStream:
    """The same scenes for every run, in towns that none trains in."""
    maps = maps or (OTHER_MAPS if on == "official" else ())
    return DuckieStream(shape, randomization, VALIDATION_SEED, on=on, maps=maps)
