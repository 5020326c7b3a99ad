"""A run's `report.html`: one file that needs no network and no script."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from anylane.common.compiled import Array
from anylane.evaluation.metrics import table_rows
from anylane.evaluation.protocol import Evaluation
from anylane.randomization.settings import Randomization
from anylane.reports.media import encode_picture

_TEMPLATES = Environment(loader=PackageLoader("anylane.reports", "."), autoescape=True, undefined=StrictUndefined)
_UNITS = {"_cm": " (cm)", "_deg": " (°)", "_m_s": " (m/s)"}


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
    return _TEMPLATES.get_template("run.html").render(
        title=title,
        headline=next(iter(results.values())),
        results={_in_words(name): result for name, result in results.items()},
        metric_rows=table_rows([result.summary for result in results.values()]),
        curves={
            stage: {name: _data_url(_plot(points, name), "image/svg+xml") for name in list(points[0])[1:]}
            for stage, points in curves.items()
        },
        samples=[_data_url(encode_picture(sample, "jpeg"), "image/jpeg") for sample in samples],
        video=_data_url(video, "video/mp4"),
        randomization=randomization,
        settings=yaml.safe_dump(dict(settings), sort_keys=False),
    )


def _plot(points: Sequence[Mapping[str, float]], name: str) -> bytes:
    """One curve, against the first entry of the points."""
    amount = next(iter(points[0]))
    figure = Figure(figsize=(3.2, 2.3))
    figure.subplots_adjust(left=0.16, right=0.95, bottom=0.2, top=0.88)
    axes = figure.subplots()
    axes.plot([point[amount] for point in points], [point[name] for point in points], color="#0a7f6f", linewidth=1.4)
    axes.set(xlabel=amount, xlim=(0, None), ylim=(0, None))
    axes.set_title(_in_words(name), loc="left", fontsize=11)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.locator_params(nbins=4)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": name}):  # or its ids are random, and equal runs get unequal reports
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return buffer.getvalue()


def _in_words(name: str) -> str:
    for suffix, unit in _UNITS.items():
        name = name.replace(suffix, unit)
    return name.replace("_", " ").capitalize()


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
