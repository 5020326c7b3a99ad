"""Training images per second of the `thesis` encoder and autoencoder, beside the same layers in plain float32 PyTorch.

One core, one run, and no rendering.
"""

import statistics
import time
from collections.abc import Callable

import torch
from torch import nn

from anylane.datasets.duckie_scenes import DuckieStream
from anylane.datasets.scenes import RENDERINGS, Shape
from anylane.perception.examples import make_examples
from anylane.perception.methods import METHODS
from anylane.perception.trainer import PerceptionTrainer, has_bfloat16
from anylane.runs.resolve import resolve

CPU, ROUNDS = torch.device("cpu"), 5


def plain(frames: torch.Tensor, is_variational: bool) -> Callable[[], object]:
    """Tables 5 and 6, as one would first write them."""
    halvings = [layer for before in (3, 64, 64, 64) for layer in (nn.Conv2d(before, 64, 3, 2, 1), nn.ReLU())]
    encoder = nn.Sequential(*halvings, nn.Flatten(), nn.Linear(3200, 16 if is_variational else 3))
    decoder = nn.Sequential(nn.Linear(8, 3200), nn.Unflatten(1, (64, 5, 10)))
    for after in (64, 64, 64, 3):
        decoder.extend([nn.ReLU(), nn.Upsample(scale_factor=2), nn.Conv2d(64, after, 3, padding=1)])
    optimizer = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()])
    images = (frames.permute(0, 3, 1, 2) / 255).contiguous()

    def step() -> None:
        loss = (outputs := encoder(images)).square().mean()
        if is_variational:
            mean, log_deviation = outputs.chunk(2, dim=1)
            loss = (
                loss + (decoder(mean + log_deviation.exp() * torch.randn_like(mean)).sigmoid() - images).square().sum()
            )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return step


def measure(name: str) -> list[float]:
    settings = resolve(name, "thesis", {}, None).perception
    scenes = DuckieStream(Shape(settings.batch, settings.frame_size, settings.top), "visual", 0)
    examples = make_examples(METHODS[name], scenes.batch(0, RENDERINGS), None, CPU)
    trainer = PerceptionTrainer(settings, scenes, 0, CPU)
    steps = [plain(examples.frames["randomized"], name != "sup-rnd"), lambda: trainer.step(examples, 0.5)]
    seconds: list[list[float]] = [[], []]
    for _ in range(1 + ROUNDS):  # in turn, so that both meet the same noise
        for step, times in zip(steps, seconds, strict=True):
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
    return [settings.batch / statistics.median(times[1:]) for times in seconds]


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(f"This CPU has {'' if has_bfloat16() else 'no '}bfloat16.")
    for title, recipe in {"encoder": "sup-rnd", "autoencoder": "vae-rnd"}.items():
        theirs, ours = measure(recipe)
        print(f"{title:12} plain {theirs:6.1f}/s   anylane {ours:6.1f}/s   {ours / theirs:.1f}x")
