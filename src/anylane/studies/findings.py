"""A study's figures in words."""

from collections.abc import Iterable, Sequence

from anylane.evaluation.metrics import METRICS
from anylane.studies.analysis import BETTER, INSEPARABLE, NO_VERDICT, OVERALL, PROBABLY, WORSE, Row, leader
from anylane.studies.plan import Plan
from anylane.studies.trials import Trial


def caveats(plan: Plan, trials: Sequence[Trial]) -> list[str]:
    """What a reader must know before believing any figure."""
    failures = [str(failure) for trial in trials for failure in trial.failures]
    brief = [name for name, arm in plan.arms.items() if arm.preset == "smoke"]
    curves = list(dict.fromkeys(name for trial in trials for name in trial.curves))
    unknown = [each.curve for each in plan.file.thresholds if each.curve not in curves]
    tested = "" if len(brief) == len(plan.arms) else f" for {_names(brief or [''])}"
    blind = [name for name in plan.conditions if not all(plan.is_tested(arm, name) for arm in plan.arms)]
    return [
        *[f"This is a smoke test{tested}: the training was too short to mean anything."] * bool(brief),
        *(f"No run has the curve “{name}”; they have {', '.join(curves) or 'none'}." for name in unknown),
        *failures,
        *["Figures that lack a run say so. A mean of the runs that worked may flatter an arm."] * bool(failures),
        *[f"Camera drivers are not tested in {_names(blind or [''])}, which draw no frames."] * bool(blind),
        *(f"The arm “{name}” was skipped: it {reason}." for name, reason in plan.skipped_arms.items()),
        *(f"The condition “{name}” was skipped: it {reason}." for name, reason in plan.skipped_conditions.items()),
    ]


def finding(plan: Plan, rows: Iterable[Row], condition: str, metric: str) -> str:
    """Which arm leads, which arms the seeds can tell from it, and how the rest stand to the baseline."""
    rows = [row for row in rows if (row.condition, row.metric) == (condition, metric) and row.value is not None]
    means = {row.arm: row for row in rows if row.statistic == "mean"}
    where = f"Over all {len(plan.conditions)} conditions" if condition == OVERALL else f"In “{condition}”"
    if not means:
        return f"{where}, no run has a score."
    best = leader({arm: row.value for arm, row in means.items() if row.value is not None}, metric)
    level = [arm for arm, row in means.items() if row.value == means[best].value]
    verb = "has" if len(level) == 1 else "share"
    heading, figure = METRICS[metric].heading, in_figures(means[best], METRICS[metric].decimals)
    heading = heading[0].lower() + heading[1:]
    claim = f"the {heading} of “{best}” is" if len(means) == 1 else f"{_names(level)} {verb} the best {heading}:"
    sentences = [f"{where}, {claim} {figure}."]

    verdicts = {(row.versus, row.arm): row.verdict for row in rows if row.statistic == "difference"}
    for other in dict.fromkeys((best, plan.baseline)):
        if other not in means:
            continue
        rest = [arm for arm in means if arm not in (other, best)]
        subject = f"The baseline “{other}”" if other == plan.baseline else f"“{other}”"
        for verdict, words in _WORDS.items():
            if arms := [arm for arm in rest if verdicts.get((other, arm), NO_VERDICT) == verdict]:
                sentences.append(
                    words.format(Subject=subject, subject=subject[0].lower() + subject[1:], arms=_names(arms))
                )
    if len(plan.seeds) == 1 and len(means) > 1:
        sentences.append("One seed gives no interval.")
    sentences += [f"“{arm}” has {row.note}." for arm, row in means.items() if row.note]
    return " ".join(sentences)


_WORDS = {
    WORSE: "{Subject} beats {arms}.",
    PROBABLY + WORSE: "{Subject} probably beats {arms}.",
    BETTER: "{Subject} loses to {arms}.",
    PROBABLY + BETTER: "{Subject} probably loses to {arms}.",
    INSEPARABLE: "The seeds cannot separate {subject} from {arms}.",
    NO_VERDICT: "Runs are missing, so {subject} is not compared with {arms}.",
}


def in_figures(row: Row, decimals: int, sign: str = "") -> str:
    """The value and its interval."""
    if row.value is None:
        return "-"
    value, low, high = (f"{each or 0:{sign}z,.{decimals}f}" for each in (row.value, row.low, row.high))
    return value if row.low is None else f"{value} [{low}, {high}]"


def _names(arms: Sequence[str]) -> str:
    *others, last = (f"“{arm}”" for arm in arms)
    return f"{', '.join(others)} and {last}" if others else last
