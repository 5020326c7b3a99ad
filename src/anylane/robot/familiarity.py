"""How unlike its training scenes a frame is to a driver, judged by its own convolutions."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, normalize

from anylane.common.compiled import Array
from anylane.datasets.duckie_scenes import DuckieStream
from anylane.datasets.scenes import Shape
from anylane.driver.module import Driver
from anylane.perception.examples import as_view
from anylane.perception.layers import ConvNet, scale_pixels
from anylane.perception.methods import rendering_of
from anylane.randomization.settings import Layers, Randomization
from anylane.randomization.streams import derive_seed

RARE = 0.01  # the share of training scenes that score above 1
_BATCH, _FITTED, _HELD_OUT, _ROADLESS = 128, 32, 12, 16  # scenes, and batches of them
_MOST_FEATURES = 1280
_LOOKING_UP = {"camera_pitch": [-0.3, -0.2], "focal_length": [450, 1000], "lens_centre_y": [60, 100]}


class Familiarity:
    """Scores the worse of a frame's distance from the training scenes, and its likeness to walls and ceilings.

    Distance alone misses pictures without a road, since a network that finds nothing gives very usual features.
    Each is scaled so that the median training scene scores 0. No real frame goes into either.
    """

    def __init__(self, driver: Driver, ranges: Randomization) -> None:
        self._encoder = encoder = driver.encoder
        self._layers = next(each for each in driver.modules() if isinstance(each, ConvNet))
        self.shape, self._projection = Shape(_BATCH, encoder.frame_size, encoder.top), torch.empty(0)
        usual, held_out = self._simulate(ranges, _FITTED + _HELD_OUT).split(_FITTED * _BATCH)
        roadless = self._simulate(ranges.overlay(_LOOKING_UP), _ROADLESS)

        self._mean = usual.mean(dim=0)
        variances, axes = torch.linalg.eigh(usual.T.cov())
        self._whitening = axes / (variances + 0.03 * variances.mean() + 1e-9).sqrt()
        both = torch.cat([usual, roadless]).T.cov()
        steadied = both + (0.3 * both.diag().mean() + 1e-9) * torch.eye(len(both))
        self._to_roadless = torch.linalg.solve(steadied, roadless.mean(dim=0) - self._mean)  # Fisher's discriminant

        measures = self._measures(held_out)
        self._median = measures.median(dim=0).values
        self._unit = (measures.quantile(1 - RARE / 2, dim=0) - self._median).clamp(min=1e-9)
        self.usual_scores = self._scaled(measures).max(axis=1)

    def score(self, crops: Array) -> tuple[Array, Array]:
        """The scores, and whether it is the lack of a road that decides each."""
        both = self._scaled(self._measures(self._features(torch.from_numpy(crops))))
        return both.max(axis=1), both[:, 1] > np.maximum(both[:, 0], 1)

    def _measures(self, features: Tensor) -> Tensor:
        centred = features - self._mean
        return torch.stack([(centred @ self._whitening).norm(dim=1), centred @ self._to_roadless], dim=1)

    def _scaled(self, measures: Tensor) -> Array:
        return ((measures - self._median) / self._unit).numpy()

    def _simulate(self, randomization: Layers, batches: int) -> Tensor:
        stream, view = (
            DuckieStream(self.shape, randomization, derive_seed(0, "familiarity")),
            self._encoder.method.input,
        )
        with torch.random.fork_rng([]):
            torch.manual_seed(0)  # for views that are augmented
            drawn = (stream.batch(number, [rendering_of(view)]).frames[rendering_of(view)] for number in range(batches))
            return torch.cat([self._features(as_view(view, each, torch.device("cpu"))) for each in drawn])

    @torch.no_grad()
    def _features(self, crops: Tensor) -> Tensor:
        """Of every convolution, in a few regions of the frame. Their strength is left out, and their pattern kept."""
        pixels, parts = scale_pixels(crops, self._encoder.settings).permute(0, 3, 1, 2), []
        planes = pixels.repeat(1, next(self._layers.parameters()).shape[1] // 3, 1, 1)
        for layer in self._layers:
            if isinstance(layer, nn.Flatten):
                break
            planes = layer(planes)
            if isinstance(layer, nn.ReLU):
                parts.append(normalize(adaptive_avg_pool2d(planes, (min(planes.shape[2], 4), 2)).flatten(1)))
        features = torch.cat(parts, dim=1)
        if features.shape[1] <= _MOST_FEATURES:
            return features
        if not len(self._projection):
            self._projection = torch.randn(
                features.shape[1], _MOST_FEATURES, generator=torch.Generator().manual_seed(0)
            )
        return features @ self._projection
