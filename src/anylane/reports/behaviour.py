"""Figures 23 and 24 of Béres (2021), for one driver or several."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from anylane.evaluation.behaviour import Behaviour
from anylane.reports.html import in_words, render
from anylane.reports.plots import lines_plot, styles

_UNITS = {"offset": "m", "angle": "rad", "curvature": "1/m", "turn_rate": "rad/s", "speed": "m/s"}


def behaviour_plots(drivers: Mapping[str, Behaviour]) -> dict[str, Any]:
    """What `parts.html` shows."""
    each = list(drivers.values())
    edges = np.histogram_bin_edges(np.concatenate([one.steerings for one in each]), 30)
    shares = [100 * np.histogram(one.steerings, edges)[0] / len(one.steerings) for one in each]
    probed = dict.fromkeys(name for one in each for name in one.probes)
    return {
        "colours": dict(zip(drivers, styles(), strict=False)) if len(drivers) > 1 else {},
        "traces": {
            in_words(name): lines_plot([(one.times, one.traces[name]) for one in each], "time (s)", is_wide=True)
            for name in each[0].traces
        },
        "answers": {
            **{
                f"Steering by {in_words(name).lower()}": lines_plot(
                    [one.probes.get(name) for one in each], _UNITS[name]
                )
                for name in probed
            },
            "Share of steps (%)": lines_plot([((edges[1:] + edges[:-1]) / 2, share) for share in shares], "steering"),
        },
    }


def comparison_page(drivers: Mapping[str, Behaviour], where: str) -> str:
    return render("compare.html", title="How these drivers behave", where=where, behaviour=behaviour_plots(drivers))
