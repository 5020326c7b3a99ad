"""Writes a study's results: the page, the CSV, the JSON and the Markdown."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from anylane.common.compiled import Array
from anylane.common.files import write_atomically
from anylane.randomization.settings import Randomization
from anylane.reports import plots
from anylane.reports.html import in_words, render
from anylane.studies.analysis import OVERALL, Row, analyse
from anylane.studies.curves import band
from anylane.studies.exports import as_csv, as_markdown
from anylane.studies.findings import caveats, finding
from anylane.studies.plan import Plan, Test
from anylane.studies.tables import Table, Tables
from anylane.studies.trials import Failure, Trial
from anylane.worlds import find_world

FORMAT_VERSION = 1
_EPISODES_SHOWN = 20


@dataclass(frozen=True)
class Study:
    folder: Path
    caveats: list[str]
    findings: list[str]
    """The first is the headline."""
    tables: list[Table]
    rows: list[Row]
    """As in `results.csv`."""
    failures: list[Failure]
    runs: dict[tuple[str, int], Path]
    """The folder of each arm and seed that trained."""

    @property
    def report_file(self) -> Path:
        return self.folder / "report.html"

    def __repr__(self) -> str:
        return f"<Study in {self.folder}: {self.findings[0]}>"


def write_results(folder: Path, plan: Plan, trials: Sequence[Trial]) -> Study:
    rows = analyse(plan, trials)
    tables, conditions = Tables(plan, rows), [OVERALL] * (len(plan.conditions) > 1) + list(plan.conditions)
    findings = {metric: [finding(plan, rows, each, metric) for each in conditions] for metric in plan.file.metrics}
    study = Study(
        folder,
        caveats(plan, trials),
        findings[plan.file.metrics[0]],
        [*map(tables.means, tables.metrics())],
        rows,
        [failure for trial in trials for failure in trial.failures],
        {(trial.arm, trial.seed): trial.folder for trial in trials if trial.folder},
    )
    places = {run: path.relative_to(folder.resolve()).as_posix() for run, path in study.runs.items()}
    learning = [*tables.thresholds(), *tables.validation()]
    title = plan.file.question or plan.name
    results = {
        "format_version": FORMAT_VERSION,
        "study": plan.name,
        "question": plan.file.question,
        "preset": plan.preset,
        "seeds": plan.seeds,
        "baseline": plan.baseline,
        "caveats": study.caveats,
        "findings": findings,
        "failures": list(map(asdict, study.failures)),
        "rows": list(map(asdict, rows)),
        "runs": [
            {"arm": t.arm, "seed": t.seed, "folder": places.get((t.arm, t.seed)), "scores": t.scores} for t in trials
        ],
    }
    page = render(
        "study.html",
        title=title,
        study=study,
        plan=plan,
        sections=[
            {
                "table": tables.means(metric),
                "findings": findings.get(metric, []),
                "details": tables.details(metric),
                "seed_plots": _seed_plots(plan, rows, metric) if metric in findings else {},
            }
            for metric in tables.metrics()
        ],
        learning=learning,
        colours=dict(zip(plan.arms, plots.styles(), strict=False)),
        episode_plots=_episode_plots(plan, trials),
        curve_plots=_curve_plots(plan, trials),
        conditions={name: _describe(test) for name, test in plan.conditions.items()},
        places=places,
        source=yaml.safe_dump(plan.file.model_dump(exclude_defaults=True), sort_keys=False, allow_unicode=True),
    )
    markdown = as_markdown(title, [*study.caveats, *study.findings], [*study.tables, *learning])
    write_atomically(folder / "results.json", json.dumps(results, ensure_ascii=False))
    write_atomically(folder / "results.csv", as_csv(rows))
    write_atomically(folder / "results.md", markdown)
    write_atomically(study.report_file, page)
    return study


def _seed_plots(plan: Plan, rows: Sequence[Row], metric: str) -> dict[str, str]:
    """For each condition, every run's value."""
    found: dict[tuple[str, str, str], list[Row]] = {}
    for row in rows:
        if row.metric == metric and row.value is not None:
            found.setdefault((row.statistic, row.condition, row.arm), []).append(row)

    def column(condition: str, arm: str) -> tuple[list[Any], list[Any]]:
        means, runs = (found.get((statistic, condition, arm), []) for statistic in ("mean", "run"))
        return [run.value for run in runs], [end for row in means for end in (row.low, row.value, row.high)]

    return plots.dot_plots({condition: [column(condition, arm) for arm in plan.arms] for condition in plan.conditions})


def _episode_plots(plan: Plan, trials: Sequence[Trial]) -> dict[str, str]:
    """For each condition, the first metric in each of the first episodes, as a mean over seeds."""

    def line(arm: str, condition: str) -> tuple[Array, Array] | None:
        runs = [
            t.scores[condition]["episodes"][:_EPISODES_SHOWN] for t in trials if t.arm == arm and condition in t.scores
        ]
        values = np.array([[each[plan.file.metrics[0]] for each in episodes] for episodes in runs], float)
        return (1 + np.arange(values.shape[1]), values.mean(axis=0)) if runs else None

    return {name: plots.lines_plot([line(arm, name) for arm in plan.arms], "episode") for name in plan.conditions}


def _curve_plots(plan: Plan, trials: Sequence[Trial]) -> dict[str, str]:
    pictures = {}
    for name, unit in {name: curve.unit for trial in trials for name, curve in trial.curves.items()}.items():
        curves = [[t.curves[name] for t in trials if t.arm == arm and name in t.curves] for arm in plan.arms]
        stage, _, measure = name.partition(".")
        title = f"{in_words(stage)}: {in_words(measure)}"
        pictures[title] = plots.band_plot([band(each) if each else None for each in curves], unit)
    return pictures


def _describe(test: Test) -> str:
    where = ", ".join(Path(each).name for each in test["map"]) or (
        "generated towns" if test["world"] in ("duckie", "town") else "random tracks"
    )
    simulator = "the official simulator" if test["on"] == "official" else "anylane's simulator"
    ranges = Randomization(find_world(test["world"]).parameters).overlay(test["randomization"])
    return f"{test['episodes']} episodes in {simulator}, on {where}. Randomization: {ranges}."
