"""Small plots, as data URLs. Names from users stay out of them, and go into the page beside them as text."""

import io
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, NullFormatter

from anylane.common.compiled import Array
from anylane.randomization.parameters import Parameter
from anylane.reports.html import data_url, in_words
from anylane.sweeps.ruler import Ruler
from anylane.sweeps.search import Point

_GREEN, _RED, _GREY = "#0a7f6f", "#c8372d", "#58625f"
_COLOURS = ("#555555", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")  # apart for the colour-blind
_SHAPES = (("-", "o", "●"), ("--", "s", "■"), (":", "^", "▲"), ("-.", "D", "◆"))
_MARK_GAP = 13  # points of a curve


class Style(NamedTuple):
    colour: str
    line: str
    marker: str
    symbol: str


def styles() -> Iterator[Style]:
    return itertools.cycle(Style(colour, *shape) for shape in _SHAPES for colour in _COLOURS)


def curve_plot(points: Sequence[Mapping[str, float]], name: str) -> str:
    """One curve, against the first entry of the points that have it."""
    points = [point for point in points if name in point]
    amount, axes = next(iter(points[0])), _new_axes(top=0.88)
    axes.plot([point[amount] for point in points], [point[name] for point in points], color=_GREEN, linewidth=1.4)
    axes.set_title(in_words(name), loc="left", fontsize=11)
    axes.set_ylim(min(0, *(point[name] for point in points)), None)
    return _over_training(axes, amount)


def range_plot(points: Sequence[Mapping[str, float]], parameter: Parameter, allowed: tuple[float, float]) -> str:
    """An adaptive range over training, inside the range that it may take."""
    amount, axes = next(iter(points[0])), _new_axes(top=0.88)
    keys = (amount, f"{parameter.name}:low", f"{parameter.name}:high")
    amounts, lows, highs = ([point[key] for point in points] for key in keys)
    axes.axhspan(*allowed, color=_GREY, alpha=0.15, linewidth=0)
    axes.fill_between(amounts, lows, highs, color=_GREEN, alpha=0.6)
    axes.set_title(parameter.name + f" ({parameter.unit})" * bool(parameter.unit), loc="left", fontsize=11)
    return _over_training(axes, amount)


def lines_plot(lines: Sequence[tuple[Array, Array] | None], unit: str, is_wide: bool = False) -> str:
    """One for each of `styles`."""
    axes = _new_axes(width=6.4 if is_wide else 3.2)
    for line, style in zip(lines, styles(), strict=False):
        if line:
            axes.plot(*line, style.line, color=style.colour, linewidth=1.2)
    axes.set_xlabel(unit)
    return _url(axes)


def fit_plot(measured: tuple[Array, Array], models: Iterable[tuple[Array, Array]], unit: str) -> str:
    fitted, nominal = models
    axes = _new_axes(top=0.88, width=5.2)
    axes.plot(*measured, ".", color=_RED, markersize=2.5, label="measured")
    axes.plot(*fitted, color=_GREEN, linewidth=1.4, label="fitted")
    axes.plot(*nominal, "--", color=_GREY, linewidth=0.9, label="nominal")
    axes.set_xlabel(unit)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.96), ncols=3, frameon=False, fontsize=9)
    return _url(axes)


def band_plot(bands: Sequence[tuple[Array, Array, Array] | None], unit: str) -> str:
    """Amounts, means and half-widths, for each of `styles`."""
    axes, drawn = _new_axes(), [(band, style) for band, style in zip(bands, styles(), strict=False) if band]
    for place, ((amounts, means, _), style) in enumerate(drawn):
        # Staggered, so that the marks of equal curves all show
        marks = slice(3 * place % min(len(amounts), _MARK_GAP), None, _MARK_GAP)
        axes.plot(amounts, means, style.line + style.marker, color=style.colour, linewidth=1.2, markevery=marks, ms=3.5)
    # The means set the scale, or one wide band would flatten them all.
    low, high = axes.get_ylim()
    axes.set_ylim(0 if min(means.min() for (_, means, _), _ in drawn) >= 0 else low, high + 0.1 * (high - low))
    for (amounts, means, reach), style in drawn:
        axes.fill_between(amounts, means - reach, means + reach, color=style.colour, alpha=0.2, linewidth=0)
    return _over_training(axes, unit)


def dot_plots(panels: Mapping[str, Sequence[tuple[list[float], list[float | None]]]]) -> dict[str, str]:
    """On one scale. A panel has a column for each of `styles`: its runs' values, and its low end, mean and high end."""
    values = [value for columns in panels.values() for runs, _ in columns for value in runs]
    if not values:
        return {}
    margin, pictures = 0.08 * (max(values) - min(values)) or 1, {}
    for name, columns in panels.items():
        axes = _new_axes(bottom=0.05)
        for place, ((runs, ends), style) in enumerate(zip(columns, styles(), strict=False)):
            if runs:
                if ends[0] is not None:
                    axes.bar(place, np.ptp(np.array(ends)), 0.7, ends[0], color=style.colour, alpha=0.2)
                axes.hlines(np.mean(runs), place - 0.35, place + 0.35, color=style.colour, linewidth=1.5)
                spots = place + np.linspace(-0.3, 0.3, len(runs) + 2)[1:-1]
                axes.plot(spots, runs, style.marker, color=style.colour, markersize=3.5)
        axes.set(xticks=[], xlim=(-0.6, len(columns) - 0.4), ylim=(min(values) - margin, max(values) + margin))
        pictures[name] = _url(axes)
    return pictures


def histogram_plot(samples: Mapping[str, Sequence[float]], unit: str) -> str:
    axes, edges = _new_axes(), np.histogram_bin_edges(np.concatenate(list(samples.values())), 30).tolist()
    for (name, values), colour in zip(samples.items(), (_GREEN, _RED), strict=False):
        axes.hist(values, edges, density=True, color=colour, alpha=0.5, label=name)
    axes.set(xlabel=unit, yticks=[])
    axes.legend(frameon=False, fontsize=9)
    return _url(axes)


def sweep_plot(ruler: Ruler, points: Sequence[Point], trained: tuple[float, float] | None) -> str:
    """Completion against one parameter's value, over its usual range and the one that was trained on."""
    axes, points = _new_axes(), sorted(points, key=lambda point: point.value)
    axes.axvspan(*ruler.usual, color=_GREY, alpha=0.15, linewidth=0)
    if trained:
        axes.plot(trained, (-4, -4), "|-", color=_GREEN, linewidth=3, solid_capstyle="butt")
    axes.plot([each.value for each in points], [each.completion_pct for each in points], color=_GREY, linewidth=1)
    for fails in (False, True):
        shown = np.array([(each.value, each.completion_pct) for each in points if each.fails == fails]).reshape(-1, 2)
        axes.plot(*shown.T, "x" if fails else "o", color=_RED if fails else _GREEN, markersize=4.5)
    unit = ruler.parameter.unit
    axes.set(xlabel=ruler.parameter.name + f" ({unit})" * bool(unit), ylim=(-8, 105), yticks=(0, 50, 100))
    if ruler.is_log:
        axes.set_xscale("log")
        is_short = max(each.value for each in points) < 30 * min(each.value for each in points)
        axes.locator_params(axis="x", subs=(1, 2, 5) if is_short else (1,))
        axes.xaxis.set(major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_formatter=NullFormatter())
    return _url(axes)


def _new_axes(top: float = 0.96, bottom: float = 0.2, width: float = 3.2) -> Axes:
    figure = Figure(figsize=(width, 2.3))
    figure.subplots_adjust(right=1 - 0.16 / width, bottom=bottom, top=top)
    axes = figure.subplots()
    axes.locator_params(nbins=4)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    return axes


def _over_training(axes: Axes, unit: str) -> str:
    axes.set_xlabel(unit, parse_math=False)
    axes.set_xlim(0, None)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return _url(axes)


def _url(axes: Axes) -> str:
    buffer, figure = io.BytesIO(), axes.get_figure(root=True)
    assert figure is not None
    # Plots beside each other share a margin, unless their numbers need more.
    digits = max([5, *(len(label.get_text()) for label in axes.get_yticklabels())])
    figure.subplots_adjust(left=(0.09 + 0.085 * digits) / figure.get_figwidth())
    # Without a salt its ids are random, and equal runs get unequal reports.
    with rc_context({"svg.hashsalt": "anylane", "svg.fonttype": "none"}):
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return data_url(buffer.getvalue(), "image/svg+xml")
