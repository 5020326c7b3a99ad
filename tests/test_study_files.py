import shutil

import pytest
from helpers import RING_YAML, write_study

import anylane
from anylane.evaluation.courses import COURSES
from anylane.runs.resolve import resolve
from anylane.studies.file import BUNDLED
from anylane.studies.plan import make_plan


def plan_of(folder, text, preset=None, **data):
    (path := folder / "mine.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return make_plan(path, preset, data)


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_studies_load_and_are_listed(name, request):
    if name == "towns":
        request.getfixturevalue("towns")
    assert len(make_plan(name.upper(), None, {}).seeds) >= 3
    assert name in [row["name"] for row in anylane.catalogue()["studies"]]


def test_the_base_the_arm_and_the_grids_lie_over_each_other(tmp_path):
    text = """
    base: {control: {width: 8, epochs: 3}, randomization: visual}
    arms:
      plain:
      trimmed: {randomization: {trim: 0.1}, control.epochs: 4, grid: {perception.hidden: [[], [8, 8]]}}
    grid: {control.width: [16, 32]}
    """
    arms = plan_of(tmp_path, text).arms
    assert list(arms)[:3] == [
        "plain, control.width=16",
        "plain, control.width=32",
        "trimmed, perception.hidden=[], control.width=16",
    ]
    last = arms["trimmed, perception.hidden=[8, 8], control.width=32"].recipe
    assert (len(arms), last.control.width, last.control.epochs, last.perception.hidden) == (6, 32, 4, (8, 8))
    assert str(last.ranges) == "visual, trim=0.1"


def test_files_are_found_beside_the_study_whatever_the_working_directory(tmp_path):
    for name, text in {"ring.yaml": RING_YAML, "dark.yaml": "exposure: 0.5", "r.yaml": "control: {width: 5}"}.items():
        (tmp_path / name).write_text(text)
    plan = plan_of(
        tmp_path, "arms: {a: r.yaml, b: {randomization: dark.yaml}}\nconditions: {c: {map: ring.yaml}, d: dark.yaml}"
    )
    assert (plan.arms["a"].recipe.control.width, str(plan.arms["b"].recipe.ranges)) == (5, "all, exposure=0.5")
    assert (plan.conditions["c"]["map"], plan.conditions["d"]["randomization"]["exposure"]) == (
        [tmp_path / "ring.yaml"],
        0.5,
    )


def test_smoke_shrinks_even_an_arm_that_spells_out_its_budget(tmp_path):
    plan = plan_of(tmp_path, "seeds: 9\narms: {a: {preset: thesis, perception.frames: 1e7}}", "smoke")
    assert (plan.arms["a"].recipe, plan.seeds) == (resolve(None, "smoke", {}, None), [0, 1])
    assert {test["episodes"] for test in plan.conditions.values()} == {2}


def test_smoke_keeps_what_sets_arms_apart(tmp_path):
    plan = plan_of(tmp_path, "arms: {a: {control.learning_rate: 0.001}, b: {control.learner: sac}}", "smoke")
    assert plan.arms["a"].recipe.control.learning_rate == 0.001
    assert plan.arms["b"].recipe == resolve(None, "smoke", {"control": {"learner": "sac"}}, None)


def test_the_usual_conditions_go_by_their_names(tmp_path):
    named = plan_of(tmp_path, "arms: {duckies: {}}\nconditions: [nominal, randomized]")
    assert named.conditions == plan_of(tmp_path, "arms: [duckie]").conditions
    colours = plan_of(tmp_path, "arms: [racing]\nconditions: {nominal: , gymnasium: }").file.conditions["gymnasium"]
    assert colours == {"randomization": "gymnasium"}


def test_a_file_as_people_save_it_means_the_same(tmp_path):
    clean = plan_of(tmp_path, "seeds: 3\narms: {é: {control.learning_rate: 0.001}}\nconditions: {0.5: {on: own}}")
    text = 'Seeds: "3"\r\nARMS:\r\n  é : {Control.Learning-Rate: 1e-3}\r\nconditions: {"0.5": {On: Own}}\r\n'
    for encoding in ("utf-8-sig", "utf-16"):
        messy = plan_of(tmp_path, text.encode(encoding))
        assert (messy.seeds, messy.arms, messy.conditions) == (clean.seeds, clean.arms, clean.conditions)


def test_a_key_that_is_left_empty_says_nothing(tmp_path):
    plan = plan_of(tmp_path, "question:\nbaseline:\nthresholds:\narms: [duckie]\nconditions: {c: {map: }}")
    assert (plan.file.question, plan.baseline, plan.conditions["c"]["map"]) == ("", "duckie", [])


def test_a_name_without_settings_means_what_it_says(tmp_path):
    plan = plan_of(tmp_path, "base:\narms: {Visual: , plain: }\nconditions: {all: , plain: }")
    assert [str(arm.recipe.ranges) for arm in plan.arms.values()] == ["visual", "all"]
    assert [test["randomization"]["groups"] for test in plan.conditions.values()] == [["dynamics", "visual"], []]
    assert plan_of(tmp_path, "arms: [duckie]\nconditions: {official: }").file.conditions == {
        "official": {"on": "official"}
    }


def test_an_option_that_names_a_file_is_that_file(tmp_path):
    (tmp_path / "hp.json").touch()
    text = "arms: {a: {function: 'anylane:train', options: {files: [hp.json], name: v1.2, steps: 100_000}}}"
    assert plan_of(tmp_path, text).arms["a"].options == {
        "files": [tmp_path / "hp.json"],
        "name": "v1.2",
        "steps": 10**5,
    }


def test_a_stage_depends_on_its_own_settings_and_ranges_alone():
    def parts(**changes):
        return [resolve(None, None, changes, None).for_stage(stage) for stage in ("perception", "control")]

    def shared(first, second):
        return [one == other for one, other in zip(parts(**first), parts(**second), strict=True)]

    assert shared({}, {"randomization": "visual"}) == [True, False]
    assert shared({}, {"randomization": "dynamics"}) == [False, True]
    assert shared({}, {"control": {"width": 8}, "episodes": 1}) == [True, False]
    assert shared({}, {"randomization": "start_angle=0"}) == [True, False]
    assert shared({}, {"seed": 1}) == shared({}, {"randomization": "strength=0.5"}) == [False, False]
    assert shared({"randomization": "visual"}, {"randomization": ["visual", "strength=0.5"]}) == [False, True]


def test_a_stage_does_not_depend_on_the_address_of_a_server():
    here = resolve("town", None, {}, None)
    there = here.changed({"server": {"host": "elsewhere"}})
    assert here.for_stage("control") == there.for_stage("control")


def test_the_base_may_set_what_only_some_arms_read(tmp_path):
    plan = plan_of(tmp_path, "base: {control.levels: 5}\ngrid: {control.learner: [ppo, dqn]}")
    assert [arm.recipe.control.levels for arm in plan.arms.values()] == [5, 5]


def test_every_chief_metric_ranks():
    assert all(course.metrics[name].better for course in COURSES.values() for name in course.chief_metrics)


def test_what_lacks_its_data_is_skipped(tmp_path):
    (tmp_path / "fit.yaml").write_text("trim: 0.1")
    text = "arms: {a: {randomization: $robot/fit.yaml}, b: }\nconditions: {lab: {map: $lab}, nominal: }"
    without, given = plan_of(tmp_path, text), plan_of(tmp_path, text, Robot=tmp_path)
    assert (without.skipped_arms, without.baseline) == ({"a": "needs --data robot=PATH"}, "b")
    assert (str(given.arms["a"].recipe.ranges), list(given.skipped_conditions)) == ("all, trim=0.1", ["lab"])
    with pytest.raises(anylane.UserError, match="did you mean 'robot'"):
        plan_of(tmp_path, text, robto=tmp_path)
    with pytest.raises(anylane.UserError, match="absent does not exist"):
        plan_of(tmp_path, text, lab=tmp_path / "absent")


def test_a_function_is_found_with_its_helpers_and_is_not_run(tmp_path):
    (tmp_path / "pack").mkdir()
    files = {
        "mine.py": "import os, near\n1 / 0",
        "near.py": "from pack import deep",
        "pack/deep.py": "",
        "other.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    arms = plan_of(tmp_path, "arms: {a: {function: 'mine.py:train'}, b: {function: 'anylane:train'}}").arms
    assert set(arms["a"].function["sources"]) == {"mine.py", "near.py", "pack/deep.py"}
    assert str(arms["b"].function["installed"]["anylane/__init__.py"]) == anylane.__file__
    assert "anylane/runs/pipeline.py" in arms["b"].function["installed"]


ALIASES = "a: &a [1,1,1,1,1,1,1,1]\n" + "".join(
    f"{n}: &{n} [{', '.join(['*' + o] * 9)}]\n" for o, n in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "name: value"),
        ("seeds: 3", "needs `arms` or a `grid`"),
        ("arm: [duckie]", "did you mean 'arms'"),
        ("arms: [duckie, duckie]", "given twice"),
        ("arms: [{name: a}]", "name: settings"),
        ("arms: [ducky]", "did you mean 'duckie'"),
        ("arms: {a: {contrl: {}}}", "arms: a: unknown key 'contrl'"),
        ("arms: {a: {control.widht: 3}}", "did you mean 'width'"),
        ("arms: {a: {seed: 3}}", "`seeds`"),
        ("arms: {a: {options: {x: 1}}}", "needs a `function`"),
        ("arms: {a: {function: 'pursuit:train', randomization: all}}", "takes `options`"),
        ("arms: {a: {function: 'pursuit:train', options: {seed: 1}}}", "itself gives seed"),
        ("arms: {a: {function: 'absent:train'}}", "no module 'absent'"),
        ("arms: {a: {function: pursuit}}", "module:function"),
        ("arms: {a: {randomization: [none, shadow_size=2]}}", "no effect"),
        ("grid: {control.levels: [5, 11]}", "control.levels would have no effect"),
        ("arms: [duckie]\nbase: {options: {x: 1}}", "applies to no arm"),
        ("arms: [duckie]\nseeds: [1, 1]", "twice"),
        ("arms: [duckie]\nseeds: 0, 1", "square brackets"),
        ("arms: [duckie]\nbaseline: ducky", "baseline: unknown arm"),
        ("arms: [duckie]\nmetrics: offset", "did you mean 'offset_cm'"),
        ("arms: [duckie]\nconditions: {c: {map: absent.yaml}}", "absent.yaml"),
        ("arms: [duckie]\nconditions: {c: {randomization: trim=9}}", "conditions: c"),
        ("arms: [duckie]\nconditions: {c: {size: [1, 1]}}", "height"),
        ("arms: [duckie]\nthresholds: [{curve: x}]", "above or below"),
        ("arms: [duckie]\npublished: {source: s, arm: x, condition: nominal, figures: {}}", "published: unknown arm"),
        ("arms: {lane: , stack-rd: }", "did you mean 'stack-dr'"),
        ("arms: [duckie]\nconditions: {dynamic: }", "did you mean 'dynamics'"),
        ("arms: [sup]\nconditions: {a: {world: lane}}", "sup needs frames"),
        ("arms: [duckie]\nconditions: {weak: strength=0.5}", "strength has no effect"),
        ("arms: {a: , b: }", "b: is the same as 'a'"),
        ("arms: [duckie]\nconditions: {a: , b: {seed: 0}}", "b: is the same as 'a'"),
        ("arms: {a: {control: {width: 3}}}\ngrid: {control.width: [8, 9]}", "a grid would override"),
        ("grid:\n  control.width: 8, 9", "square brackets"),
        ("grid: {control.width: []}", "empty"),
        ("grid: {control.width: [8, 8]}", "given twice"),
        ("seeds: 10000\ngrid: {control.width: [8, 9]}", "limit"),
        (ALIASES, "more than"),
        ("arms: &a {x: *a}", "more than"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, text, message):
    path = shutil.move(write_study(tmp_path), tmp_path / "mine.yaml")
    path.write_text(text)
    with pytest.raises(anylane.UserError, match=r"mine\.yaml") as error:
        anylane.study(path, out=tmp_path / "out")
    assert message in str(error.value)
    assert not (tmp_path / "out").exists()
