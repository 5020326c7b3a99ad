"""A stress test's `report.html`."""

from anylane.reports.html import picture_url, render
from anylane.reports.plots import sweep_plot
from anylane.sweeps.result import COLUMNS, Stress, span_text
from anylane.sweeps.search import FAILING_SHARE, Point


def stress_page(result: Stress) -> str:
    points: dict[str, list[Point]] = {}
    for sweep in result.sweeps:
        nominal = Point(result.ruler(sweep).parameter.nominal, result.setup.episodes, result.unstressed_completion_pct)
        points.setdefault(sweep.parameter, [nominal]).extend(sweep.points)
    failing = {sweep.parameter for sweep in result.failures}
    return render(
        "stress.html",
        title="What breaks this driver",
        finding=result.finding,
        caveat=result.caveat,
        setup=result.setup,
        steps=result.setup.steps,
        failing_share=FAILING_SHARE,
        has_training=result.trained is not None,
        columns=COLUMNS,
        failures=[
            {
                "row": result.row(sweep),
                "meaning": result.ruler(sweep).parameter.meaning,
                "ending": str(sweep.ending).replace("_", " "),
                "plot": sweep_plot(result.ruler(sweep), points[sweep.parameter], result.trained_span(sweep)),
                "frames": list(map(picture_url, sweep.frames)),
            }
            for sweep in result.failures
        ],
        holding=[
            (
                name,
                span_text(min(point.value for point in each), max(point.value for point in each)),
                f"{min(point.completion_pct for point in each):.0f}",
            )
            for name, each in points.items()
            if name not in failing
        ],
        ranges=result.wider.as_yaml(),
    )
