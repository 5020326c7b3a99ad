"""A replay's `report.html`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from anylane.common.compiled import Array
from anylane.reports.html import in_words, picture_url, render
from anylane.reports.plots import histogram_plot, lines_plot

_MOST_POINTS = 3000


def replay_page(
    finding: str,
    rows: Sequence[Mapping[str, Any]],
    worst: Sequence[tuple[Mapping[str, Any], Array]],
    usual_scores: Array | None,
    match: Any,
    takes_encoders: bool,
) -> str:
    """`match` has the `ranges` that look like the footage, their `gaps` and some `frames`."""
    places = np.arange(0, len(rows), len(rows) // _MOST_POINTS + 1)
    names = {"steering": "Steering", "offset_m": "Offset (m)", "angle_rad": "Angle (rad)"}
    curves = {
        names.get(name, in_words(name)): lines_plot(
            [(places, np.array([rows[at][name] for at in places.tolist()]))], "frame", True
        )
        for name in (*names, "unfamiliarity")
        if name in rows[0] and len(rows) > 1
    }
    histogram = None
    if usual_scores is not None:
        scores = {"training": usual_scores.tolist(), "footage": [row["unfamiliarity"] for row in rows]}
        histogram = histogram_plot(scores, "unfamiliarity")
    return render(
        "replay.html",
        title="This driver on your footage",
        finding=finding,
        takes_encoders=takes_encoders,
        histogram=histogram,
        worst=[(row, picture_url(picture)) for row, picture in worst],
        curves=curves,
        match=match,
        matched=list(map(picture_url, match.frames if match else ())),
    )
