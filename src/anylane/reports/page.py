"""A run's `report.html`."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from anylane.common.compiled import Array
from anylane.evaluation.metrics import table_rows
from anylane.evaluation.protocol import Evaluation
from anylane.randomization.settings import Randomization
from anylane.reports.html import data_url, in_words, picture_url, render
from anylane.reports.plots import curve_plot, histogram_plot, range_plot

# Pictures of what an encoder learnt, each with its heading and caption
SHEETS = {
    "estimates": ("Real frames", "With the estimated lane, drawn for a typical camera."),
    "views": ("What it trains on", "The mean, the variance and four samples. Rows: {views}."),
    "reconstructions": ("Reconstructions", "Camera frames, their targets, and the decoder's."),
    "real": ("Reconstructions of real frames", "The frames, and the decoder's."),
    "samples": ("Samples", "Decoded from draws of the prior."),
    "latents": ("The latent space", "Along its two most informative dimensions, at even quantiles of the prior."),
}


def camera_parts(
    samples: Array, validation: Mapping[str, Any], sheets: Mapping[str, bytes], views: Sequence[str], video: bytes
) -> dict[str, Any]:
    """What only a camera driver's page has."""
    return {
        "samples": list(map(picture_url, samples)),
        "figures": {in_words(name): value for name, value in validation.get("figures", {}).items()},
        "information": histogram_plot(validation["kl_nats"], "KL (nats/dim)") if validation.get("kl_nats") else None,
        "sheets": [
            (SHEETS[name][0], SHEETS[name][1].format(views=", ".join(views)), data_url(content, "image/png"))
            for name, content in sheets.items()
        ],
        "video": data_url(video, "video/mp4"),
    }


def _names(points: Sequence[Mapping[str, float]]) -> list[str]:
    return list(dict.fromkeys(name for point in points for name in point))


def run_page(
    title: str,
    results: Mapping[str, Evaluation],
    curves: Mapping[str, Sequence[Mapping[str, float]]],
    camera: Mapping[str, Any] | None,
    behaviour: Mapping[str, Any] | None,
    gains: Mapping[str, float],
    randomization: Randomization,
    settings: Mapping[str, Any],
) -> str:
    """The first of `results` makes the headline."""
    adapted = [each for each in randomization.parameters if f"{each.name}:low" in curves["control"][0]]
    return render(
        "run.html",
        title=title,
        headline=next(iter(results.values())),
        results={in_words(name): result for name, result in results.items()},
        metric_rows=table_rows([result.summary for result in results.values()]),
        curves={
            stage: {name: curve_plot(points, name) for name in _names(points)[1:] if ":" not in name}
            for stage, points in curves.items()
        },
        ranges={each.name: range_plot(curves["control"], each, randomization.span(each)) for each in adapted},
        camera=camera,
        behaviour=behaviour,
        gains=gains,
        randomization=randomization,
        settings=yaml.safe_dump(dict(settings), sort_keys=False),
    )
