"""From trials to one tidy list of figures, of which every table and sentence is made."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from anylane.evaluation.courses import COURSES
from anylane.evaluation.metrics import METRICS
from anylane.studies import statistics
from anylane.studies.file import Threshold
from anylane.studies.plan import Plan
from anylane.studies.trials import Trial

OVERALL = ""
"""In place of a condition: each run's mean over all of them."""

BETTER, WORSE, INSEPARABLE = "better", "worse", "inseparable"
NO_VERDICT = "no verdict"
PROBABLY = "probably "

BySeed = Mapping[int, float]


@dataclass(frozen=True)
class Row:
    arm: str
    condition: str
    metric: str
    statistic: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    runs: int | None = None
    """How many went into the value."""
    seed: int | None = None
    versus: str = ""
    verdict: str = ""
    note: str = ""


def analyse(plan: Plan, trials: Sequence[Trial]) -> list[Row]:
    by_arm = {arm: list(group) for arm, group in itertools.groupby(trials, lambda trial: trial.arm)}
    rows = []
    for metric in COURSES[plan.family].metrics:
        values = {
            condition: {
                arm: _values(each, condition, metric) for arm, each in by_arm.items() if plan.is_tested(arm, condition)
            }
            for condition in plan.conditions
        }
        is_chosen = metric in plan.file.metrics
        if is_chosen and len(values) > 1:
            everywhere = [arm for arm in by_arm if all(arm in each for each in values.values())]
            across = {arm: _across([each[arm] for each in values.values()]) for arm in everywhere}
            values[OVERALL] = {arm: {s: float(np.mean(v)) for s, v in each.items()} for arm, each in across.items()}
            for arm, each in across.items():
                spreads = [float(np.std(run, ddof=1)) for run in each.values()]
                rows.append(_mean_row((arm, OVERALL, metric), "spread", spreads, len(plan.seeds), (0, math.inf)))
        for condition, arms in values.items():
            for arm, by_seed in arms.items():
                rows += _cell((arm, condition, metric), by_seed, by_arm[arm], is_chosen)
            if is_chosen:
                rows += _comparisons(condition, metric, {arm: each for arm, each in arms.items() if each}, plan)
    for arm, group in by_arm.items():
        for name in dict.fromkeys(name for trial in group for name in trial.validation):
            figures = [trial.validation[name] for trial in group if name in trial.validation]
            rows.append(_mean_row((arm, "", name), "validation", figures, len(group), (0, math.inf)))
    rows += [_threshold_row(threshold, each) for threshold in plan.file.thresholds for each in by_arm.values()]
    rows += [
        Row(each.arm, each.condition, metric, "published", value, note=each.source)
        for each in plan.published
        for metric, value in each.figures.items()
    ]
    rows += [Row(arm, "", "", "skipped", note=reason) for arm, reason in plan.skipped_arms.items()]
    rows += [Row("", condition, "", "skipped", note=reason) for condition, reason in plan.skipped_conditions.items()]
    failures = (failure for trial in trials for failure in trial.failures)
    return rows + [Row(each.arm, each.condition or "", "", "failed", seed=each.seed) for each in failures]


def leader(arms: Mapping[str, float], metric: str) -> str:
    """The first of the best."""
    return max(arms, key=lambda arm: METRICS[metric].better * arms[arm])


def _values(trials: Sequence[Trial], condition: str, metric: str) -> BySeed:
    scored = {trial.seed: trial.scores[condition]["summary"][metric] for trial in trials if condition in trial.scores}
    return {seed: value for seed, value in scored.items() if value is not None}


def _across(conditions: Sequence[BySeed]) -> dict[int, list[float]]:
    """For the runs that have a value in every condition."""
    whole = [seed for seed in conditions[0] if all(seed in each for each in conditions)]
    return {seed: [each[seed] for each in conditions] for seed in whole}


def _shortfall(count: int, planned: int) -> str:
    return f"only {count} of {planned} runs" * (count < planned)


def _mean_row(
    where: tuple[str, str, str], statistic: str, values: Sequence[float], planned: int, bounds: tuple[float, float]
) -> Row:
    row = Row(*where, statistic, runs=len(values), note=_shortfall(len(values), planned))
    return replace(row, **statistics.mean(values).within(*bounds)._asdict()) if values else row


def _cell(where: tuple[str, str, str], by_seed: BySeed, trials: Sequence[Trial], is_chosen: bool) -> Iterator[Row]:
    (_, condition, metric), values = where, list(by_seed.values())
    bounds, better = METRICS[metric].bounds, METRICS[metric].better
    yield _mean_row(where, "mean", values, len(trials), bounds)
    if len(values) >= statistics.FEWEST_FOR_BOOTSTRAP:
        note = _shortfall(len(values), len(trials))
        yield Row(*where, "interquartile_mean", *statistics.interquartile_mean(values), runs=len(values), note=note)
    if is_chosen and condition != OVERALL and not METRICS[metric].is_spread:
        episodes = (trial.scores[condition]["episodes"] for trial in trials if trial.seed in by_seed)
        worst = [
            statistics.worst_tenth([e[metric] for e in each if e[metric] is not None], better) for each in episodes
        ]
        yield _mean_row(where, "worst_tenth", worst, len(trials), bounds)
    yield from (Row(*where, "run", value, runs=1, seed=seed) for seed, value in by_seed.items())


def _comparisons(condition: str, metric: str, arms: Mapping[str, BySeed], plan: Plan) -> Iterator[Row]:
    """Each arm against the baseline, and against the arm that leads."""
    if not arms:
        return
    baseline = plan.baseline
    best = leader({arm: float(np.mean(list(each.values()))) for arm, each in arms.items()}, metric)
    better, pairs = METRICS[metric].better, math.comb(len(arms), 2)
    for other, arm in itertools.product(dict.fromkeys((baseline, best)), arms):
        if arm == other or other not in arms:
            continue
        # Runs of one seed may share an encoder or a controller, so they are compared in pairs.
        differences = [value - arms[other][seed] for seed, value in arms[arm].items() if seed in arms[other]]
        note = _shortfall(len(differences), len(plan.seeds))
        if differences:
            difference = statistics.mean(differences)
            # The runs that failed may be the ones that would have lost.
            verdict = (
                NO_VERDICT if note else _verdict(better * difference.value, statistics.p_value(differences), pairs)
            )
            row = Row(arm, condition, metric, "difference", *difference, len(differences))
            yield replace(row, versus=other, verdict=verdict, note=note)
        if other == baseline:
            ours, theirs = ([better * value for value in arms[each].values()] for each in (arm, other))
            chance = statistics.probability_of_improvement(ours, theirs)
            yield Row(arm, condition, metric, "probability_of_improvement", *chance, len(ours), versus=other, note=note)


def _verdict(gain: float, p_value: float, pairs: int) -> str:
    """Among many pairs of arms some differ by luck, so a plain verdict must also pass Bonferroni's correction."""
    if p_value >= 1 - statistics.LEVEL:
        return INSEPARABLE
    return PROBABLY * (p_value * pairs >= 1 - statistics.LEVEL) + (BETTER if gain > 0 else WORSE)


def _threshold_row(threshold: Threshold, trials: Sequence[Trial]) -> Row:
    where = (trials[0].arm, "", str(threshold), "amount_to_reach")
    curves = [trial.curves[threshold.curve] for trial in trials if threshold.curve in trial.curves]
    if not curves:
        known = ", ".join(dict.fromkeys(name for trial in trials for name in trial.curves)) or "none"
        return Row(*where, runs=0, note=f"no such curve; it has {known}")
    level, better = (threshold.below, -1) if threshold.above is None else (threshold.above, 1)
    assert level is not None
    amounts = [statistics.amount_to_reach(each.amounts, each.values, level, better) for each in curves]
    reached = [amount for amount in amounts if amount is not None]
    if len(reached) < len(trials):  # a mean of the runs that got there would flatter the arm
        return Row(*where, runs=len(reached), note=f"reached by {len(reached)} of {len(trials)} runs")
    estimate = statistics.mean(reached).within(0, math.inf)
    return Row(*where, *estimate, runs=len(reached), note=curves[0].unit)
