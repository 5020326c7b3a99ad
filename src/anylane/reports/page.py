"""A run's `report.html`."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from anylane.common.compiled import Array
from anylane.evaluation.metrics import table_rows
from anylane.evaluation.protocol import Evaluation
from anylane.randomization.settings import Randomization
from anylane.reports.html import data_url, in_words, picture_url, render
from anylane.reports.plots import curve_plot


def run_page(
    title: str,
    results: Mapping[str, Evaluation],
    curves: Mapping[str, Sequence[Mapping[str, float]]],
    samples: Array,
    video: bytes,
    randomization: Randomization,
    settings: Mapping[str, Any],
) -> str:
    """The first of `results` makes the headline."""
    return render(
        "run.html",
        title=title,
        headline=next(iter(results.values())),
        results={in_words(name): result for name, result in results.items()},
        metric_rows=table_rows([result.summary for result in results.values()]),
        curves={
            stage: {name: curve_plot(points, name) for name in list(points[0])[1:]} for stage, points in curves.items()
        },
        samples=list(map(picture_url, samples)),
        video=data_url(video, "video/mp4"),
        randomization=randomization,
        settings=yaml.safe_dump(dict(settings), sort_keys=False),
    )
