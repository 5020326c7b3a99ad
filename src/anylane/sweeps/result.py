"""What a stress test found."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from anylane.randomization.settings import Randomization
from anylane.sweeps.ruler import Ruler
from anylane.sweeps.search import FAILING_SHARE, Setup, Sweep
from anylane.sweeps.widen import Widening, is_weak

FORMAT_VERSION = 1
COLUMNS = ("Parameter", "Fails at", "Holds at", "Usual range", "Trained on", "Headroom")


@dataclass(frozen=True, repr=False)
class Stress:
    folder: Path
    setup: Setup
    trained: Randomization | None
    """Known for a run, and not for a bare driver."""
    unstressed_completion_pct: float
    sweeps: list[Sweep]
    """One for each side of each parameter: the nearest failure first, and last those that found none."""
    wider: Widening

    @property
    def report_file(self) -> Path:
        return self.folder / "report.html"

    @property
    def randomization_file(self) -> Path:
        return self.folder / "randomization.yaml"

    @property
    def failures(self) -> list[Sweep]:
        return [sweep for sweep in self.sweeps if sweep.fails_at is not None]

    @property
    def caveat(self) -> str:
        return (
            f"Without any stress it completes only {self.unstressed_completion_pct:.0f}%, so these failures say little "
            "about the parameters. Train it further first."
        ) * (self.unstressed_completion_pct < 100 * FAILING_SHARE)

    @property
    def finding(self) -> str:
        tried, failing = ({sweep.parameter for sweep in sweeps} for sweeps in (self.sweeps, self.failures))
        if not failing:
            return "No value that was tried broke this driver."
        name, fails_at, _, usual, *_ = self.row(self.failures[0])
        weak = {sweep.parameter for sweep in self.failures if is_weak(sweep)}
        return (
            f"The nearest failure is at a {name} of {fails_at}; its usual range is {usual}. "
            f"Of {len(tried)} parameters swept, {len(failing)} can break this driver, "
            f"{len(weak)} of them in or near the usual range."
        )

    def ruler(self, sweep: Sweep) -> Ruler:
        return Ruler(next(each for each in self.setup.base.parameters if each.name == sweep.parameter), sweep.side)

    def trained_span(self, sweep: Sweep) -> tuple[float, float] | None:
        return self.trained.span(self.ruler(sweep).parameter) if self.trained else None

    def row(self, failure: Sweep) -> list[str]:
        """In the order of `COLUMNS`."""
        ruler, trained = self.ruler(failure), self.trained_span(failure)
        return [
            failure.parameter,
            f"{failure.fails_at:.3g} {ruler.parameter.unit}".strip(),
            f"{failure.holds_at:.3g}",
            span_text(*ruler.usual),
            span_text(*trained) if trained else "-",
            f"{failure.headroom:+z.2f}",
        ]

    def as_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "randomization": str(self.setup.base),
            "episodes": self.setup.episodes,
            "seed": self.setup.seed,
            "unstressed_completion_pct": self.unstressed_completion_pct,
            "sweeps": [
                {name: value for name, value in asdict(sweep).items() if name != "frames"}
                | {"usual": self.ruler(sweep).usual, "trained": self.trained_span(sweep)}
                for sweep in self.sweeps
            ],
        }

    def __repr__(self) -> str:
        return f"<Stress in {self.folder}: {self.finding}>"


def nearest_first(sweep: Sweep) -> tuple[float, str, int]:
    return math.inf if sweep.headroom is None else sweep.headroom, sweep.parameter, sweep.side


def span_text(low: float, high: float) -> str:
    return f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g}"
