"""A study's figures as tables, which the page, the Markdown file and the terminal all show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from anylane.evaluation.metrics import METRICS
from anylane.reports.html import in_words
from anylane.studies.analysis import OVERALL, Row
from anylane.studies.findings import in_figures
from anylane.studies.plan import Plan


class Cell(NamedTuple):
    figure: str
    interval: str = ""
    notes: tuple[str, ...] = ()
    verdict: str = ""

    def in_lines(self) -> str:
        return "\n".join(filter(None, (self.figure, self.interval, self.verdict, *self.notes)))

    def __str__(self) -> str:
        remarks = "; ".join(filter(None, (self.verdict, *self.notes)))
        return " ".join(filter(None, (self.figure, self.interval, remarks and f"({remarks})")))


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: dict[str, list[Cell]]
    """By arm."""


class Tables:
    def __init__(self, plan: Plan, rows: Iterable[Row]) -> None:
        self._plan = plan
        self._rows: dict[tuple[str, str, str, str], list[Row]] = {}
        for row in rows:
            if row.versus in ("", plan.baseline):
                self._rows.setdefault((row.statistic, row.metric, row.arm, row.condition), []).append(row)

    def metrics(self) -> list[str]:
        """The study's own, and any other with a published figure."""
        return list(dict.fromkeys([*self._plan.file.metrics, *(m for p in self._plan.published for m in p.figures)]))

    def means(self, metric: str) -> Table:
        plan, decimals = self._plan, METRICS[metric].decimals
        columns = [*plan.conditions, *plan.skipped_conditions]
        rows = {
            arm: [self._mean(metric, arm, each, decimals) for each in columns]
            for arm in (*plan.arms, *plan.skipped_arms)
        }
        return Table(METRICS[metric].heading, columns, rows)

    def details(self, metric: str) -> list[Table]:
        decimals, baseline = METRICS[metric].decimals, f"“{self._plan.baseline}”"
        tables = [
            self._by_condition(f"Difference from {baseline}", "difference", metric, decimals, "+"),
            self._by_condition(
                f"Probability that a run beats one of {baseline}", "probability_of_improvement", metric, 2
            ),
            self._by_condition("Interquartile mean", "interquartile_mean", metric, decimals),
            self._by_condition("Worst tenth of episodes", "worst_tenth", metric, decimals),
            self._table(
                "Across conditions",
                {"mean": ("mean", metric, OVERALL), "standard deviation": ("spread", metric, OVERALL)},
                decimals,
            ),
        ]
        return [table for table in tables if table.rows]

    def validation(self) -> list[Table]:
        """A table for each set of figures, since supervised encoders and autoencoders share none."""
        names = list(dict.fromkeys(metric for statistic, metric, *_ in self._rows if statistic == "validation"))
        kinds = {"Supervised encoders": 2, "Autoencoders": 3}  # with their decimals
        tables = [
            self._table(
                f"{kind} on validation scenes",
                {in_words(name): ("validation", name, "") for name in names if name.endswith("_nats") == bool(place)},
                decimals,
            )
            for place, (kind, decimals) in enumerate(kinds.items())
        ]
        return [table for table in tables if table.rows]

    def thresholds(self) -> list[Table]:
        columns = {str(each): ("amount_to_reach", str(each), "") for each in self._plan.file.thresholds}
        table = self._table("Training needed to reach a threshold", columns, 0)
        return [table] if table.rows else []

    def _mean(self, metric: str, arm: str, condition: str, decimals: int) -> Cell:
        found = self._rows.get(("mean", metric, arm, condition))
        cell = _cell(found, decimals) if found else Cell("skipped")
        published = self._rows.get(("published", metric, arm, condition), [])
        return cell._replace(notes=(*cell.notes, *(f"{row.note}: {row.value:g}" for row in published)))

    def _by_condition(self, title: str, statistic: str, metric: str, decimals: int, sign: str = "") -> Table:
        return self._table(title, {each: (statistic, metric, each) for each in self._plan.conditions}, decimals, sign)

    def _table(self, title: str, columns: dict[str, tuple[str, str, str]], decimals: int, sign: str = "") -> Table:
        found = {
            arm: [
                self._rows.get((statistic, metric, arm, condition), [])
                for statistic, metric, condition in columns.values()
            ]
            for arm in self._plan.arms
        }
        rows = {arm: [_cell(each, decimals, sign) for each in cells] for arm, cells in found.items() if any(cells)}
        return Table(title, list(columns), rows)


def _cell(found: Sequence[Row], decimals: int, sign: str = "") -> Cell:
    if not found:
        return Cell("-")
    figure, _, interval = in_figures(row := found[0], decimals, sign).partition(" ")
    return Cell(figure, interval, (row.note,) if row.note else (), row.verdict)
