"""What a trained encoder makes of scenes that it never saw, and of real frames: figures and pictures."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from anylane.common.compiled import Array
from anylane.datasets.scenes import Scenes
from anylane.perception.encoders import Autoencoder, Encoder
from anylane.perception.examples import make_examples
from anylane.perception.losses import divergence
from anylane.perception.methods import rendering_of
from anylane.perception.trainer import average

_COLUMNS, _GRID = 6, 7
_MOST_REAL, _CHUNK = 1024, 64


@dataclass
class Inspection:
    figures: dict[str, float]
    """Those of tables 9 and 10 of Béres (2021)."""
    sheets: dict[str, Array] = field(default_factory=dict)
    """Rows of frames."""
    information: dict[str, list[float]] = field(default_factory=dict)
    """Each frame's KL divergence from the prior, in nats for each dimension, by the kind of frame."""


@torch.no_grad()
def inspect(encoder: Encoder, scenes: Scenes, batches: int, real: Array | None) -> Inspection:
    """`encoder` is on the CPU, and in evaluation mode."""
    torch.manual_seed(0)
    method, cpu = encoder.method, torch.device("cpu")
    renderings = dict.fromkeys([*map(rendering_of, method.views), "randomized"])
    drawn = [scenes.batch(number, renderings) for number in range(batches)]
    examples = [make_examples(method, batch, None, cpu) for batch in drawn]
    result = Inspection(average([encoder.loss(each)[1] for each in examples]))
    views = {view: torch.cat([each.frames[view] for each in examples]) for view in method.views}
    if method.mixes_real:
        views[method.input] = torch.cat([make_examples(method, each, real, cpu).frames[method.input] for each in drawn])
    result.sheets["views"] = np.stack([_moments_and_samples(frames) for frames in views.values()])
    if not isinstance(encoder, Autoencoder):
        return result

    camera = torch.cat([torch.from_numpy(batch.frames["randomized"]) for batch in drawn])
    targets = _enlarge(encoder, _spread(torch.cat([encoder.target(each) for each in examples])))
    result.sheets["reconstructions"] = _reconstructions(encoder, _spread(camera), targets)
    kinds = {"simulated": camera}
    if real is not None:
        kinds["real"] = _spread(torch.from_numpy(real), min(len(real), _MOST_REAL))
        result.sheets["real"] = _reconstructions(encoder, _spread(kinds["real"]))
    divergences = {
        kind: torch.cat([divergence(encoder.posterior(chunk)) for chunk in frames.split(_CHUNK)])
        for kind, frames in kinds.items()
    }
    result.information = {kind: each.mean(dim=1).tolist() for kind, each in divergences.items()}
    result.figures |= {f"{kind}_kl_nats": each.mean().item() for kind, each in divergences.items()}
    result.sheets["samples"] = _draw(encoder, torch.randn(2, _COLUMNS, encoder.size))
    result.sheets["latents"] = _draw(encoder, latent_grid(divergences["simulated"].mean(dim=0)))
    return result


def latent_grid(information: Tensor) -> Tensor:
    """Even quantiles of the prior along the two dimensions that tell most, with the others at zero."""
    steps = torch.special.ndtri((torch.arange(_GRID) + 0.5) / _GRID)
    across, down = information.argsort(descending=True)[:2]
    grid = torch.zeros(_GRID, _GRID, len(information))
    grid[..., across], grid[..., down] = steps, steps[:, None]
    return grid


def _spread(frames: Tensor, count: int = _COLUMNS) -> Tensor:
    return frames[torch.arange(count) * len(frames) // count]


def _moments_and_samples(frames: Tensor) -> Array:
    variance, mean = torch.var_mean(frames.float(), dim=0, correction=0)
    variance *= 255 / variance.max().clamp(min=1)
    return torch.cat([mean[None], variance[None], _spread(frames, _COLUMNS - 2)]).byte().numpy()


def _reconstructions(encoder: Autoencoder, frames: Tensor, *targets: Array) -> Array:
    return np.stack([frames.numpy(), *targets, _draw(encoder, encoder.posterior(frames).mean)])


def _draw(encoder: Autoencoder, latents: Tensor) -> Array:
    pictures = _enlarge(encoder, encoder.decoder(latents.flatten(end_dim=-2)))
    return pictures.reshape(*latents.shape[:-1], *pictures.shape[1:])


def _enlarge(encoder: Autoencoder, pictures: Tensor) -> Array:
    """To the size and the levels of a frame."""
    planes = interpolate(pictures.permute(0, 3, 1, 2), encoder.settings.crop_size)
    return (255 * planes).round().byte().permute(0, 2, 3, 1).numpy()
