"""Analysis and reports, on made-up scores."""

import csv
import json

import numpy as np
import pytest
from helpers import made_up_study

from anylane.studies.analysis import INSEPARABLE, OVERALL


def find(study, arm, statistic, condition="nominal", metric="completion_pct"):
    wanted = (arm, statistic, condition, metric)
    return next(row for row in study.rows if (row.arm, row.statistic, row.condition, row.metric) == wanted)


def test_figures_by_hand(tmp_path):
    study = made_up_study(tmp_path, {"old": [50, 60, 70], "new": [61, 72, 80]})
    assert find(study, "old", "mean").value == 60
    assert find(study, "old", "mean").high == pytest.approx(60 + 4.303 * 10 / 3**0.5, abs=0.01)
    assert find(study, "old", "worst_tenth").value == 55
    assert find(study, "old", "mean", OVERALL).value == 50
    assert find(study, "old", "spread", OVERALL).value == pytest.approx(200**0.5)
    assert find(study, "new", "probability_of_improvement").value == pytest.approx(8 / 9)
    assert find(study, "new", "probability_of_improvement", metric="offset_cm").value == pytest.approx(8 / 9)
    difference = find(study, "new", "difference")
    assert (difference.value, difference.versus, difference.verdict) == (11, "old", "better")
    assert find(study, "new", "difference", metric="offset_cm").verdict == "better"
    assert not any(row.statistic == "interquartile_mean" for row in study.rows)


def test_ten_seeds_bring_the_interquartile_mean(tmp_path):
    study = made_up_study(tmp_path, {"a": [21, 22, 50, 50, 50, 60, 60, 60, 70, 99]})
    assert find(study, "a", "interquartile_mean").value == 55
    assert "Interquartile mean" in study.report_file.read_text()


def test_the_words_say_what_the_seeds_can_tell(tmp_path):
    scores = {"base": [40, 41, 42], "top": [90, 92, 91], "noisy": [95, 60, 80], "likely": [80, 85, 80]}
    assert made_up_study(tmp_path, scores).findings[1] == (
        "In “nominal”, “top” has the best completion (%): 91.0 [88.5, 93.5]. “top” beats “base”. "
        "“top” probably beats “likely”. The seeds cannot separate “top” from “noisy”. "
        "The baseline “base” loses to “likely”. The seeds cannot separate the baseline “base” from “noisy”."
    )


def test_an_arm_with_failed_runs_gets_no_verdict(tmp_path):
    study = made_up_study(tmp_path, {"a": [90, 91, 92, 100, 100], "b": [91, 92, 93.1, None, None]})
    difference = find(study, "b", "difference")
    assert (difference.verdict, difference.note) == ("no verdict", "only 3 of 5 runs")
    assert "Runs are missing, so the baseline “a” is not compared with “b”." in study.findings[1]


def test_one_seed_separates_nothing(tmp_path):
    assert "cannot separate" in made_up_study(tmp_path, {"a": [30], "b": [100]}).findings[0]


def test_equal_arms_are_seldom_told_apart(tmp_path):
    scores = {str(arm): runs for arm, runs in enumerate(np.random.default_rng(0).normal(60, 5, (40, 3)))}
    verdicts = [row.verdict for row in made_up_study(tmp_path, scores).rows if row.statistic == "difference"]
    assert verdicts.count(INSEPARABLE) > 0.75 * len(verdicts)
    assert not {"better", "worse"} & set(verdicts)


def test_a_threshold_that_some_runs_miss_gets_no_mean(tmp_path):
    thresholds = [{"curve": "learning.return", "above": 40}, {"curve": "learning.retrun", "above": 1}]
    study = made_up_study(tmp_path, {"a": [50, 100], "b": [30, 100]}, thresholds=thresholds)
    reached, missed = (find(study, arm, "amount_to_reach", "", "learning.return above 40") for arm in "ab")
    assert (reached.value, missed.value, missed.note) == (62, None, "reached by 1 of 2 runs")
    assert study.caveats == ["No run has the curve “learning.retrun”; they have learning.return."]


def test_published_figures_stand_beside_ours(tmp_path):
    published = [{"source": "Thesis, table 1", "arm": "A", "condition": "nominal", "figures": {"angle_deg": 6.5}}]
    study = made_up_study(tmp_path, {"a": [50, 60]}, published=published)
    for name in ("report.html", "results.md"):
        assert "Thesis, table 1: 6.5" in (study.folder / name).read_text()


def test_names_stay_text(tmp_path):
    names = ["=1+1", "@x;-2", "<script>a</script>", "a|b [c](d) *e*", "$x^$", 'é, "q"']
    study = made_up_study(tmp_path, {name: [50, 60] for name in names}, question="<i>Why?</i>")
    with (study.folder / "results.csv").open(encoding="utf-8", newline="") as file:
        assert {row["arm"] for row in csv.DictReader(file)} == {"'=1+1", "'@x;'-2", *names[2:]}
    assert {row["arm"] for row in json.loads((study.folder / "results.json").read_bytes())["rows"]} == set(names)
    page, markdown = ((study.folder / name).read_text(encoding="utf-8") for name in ("report.html", "results.md"))
    assert not any(markup in text for markup in ("<script>", "<i>Why") for text in (page, markdown))
    assert r"| a\|b [c]\(d) \*e\* | 55.0 [" in markdown
