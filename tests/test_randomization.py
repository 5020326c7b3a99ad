import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anylane import UserError
from anylane.randomization.distributions import choice, normal, uniform
from anylane.randomization.parameters import Parameter
from anylane.randomization.sampler import Sampler
from anylane.randomization.settings import Randomization
from anylane.randomization.streams import episode_keys

PARAMETERS = (
    Parameter("visual", "tint", "", 0.5, uniform(0, 1), (0, 1), ""),
    Parameter("visual", "shake", "", 0, normal(0, 1, per="step"), (-9, 9), ""),
    Parameter("dynamics", "mass", "kg", 2, uniform(1.8, 2.2), (0.001, 1000), ""),
    Parameter("dynamics", "gear", "", 1, choice(2, 3), (0, 5), ""),
    Parameter("start", "offset", "m", 0, uniform(-1, 1), (-1, 1), ""),
)
BASE = Randomization(PARAMETERS)


def draws(layers, count=20_000, episode=0):
    sampler = Sampler(BASE.overlay(layers), count)
    sampler.draw_episode(np.arange(count), episode_keys(np.arange(count), episode))
    return sampler.records


def test_each_distribution_has_its_known_quantiles():
    quartiles = [0.25, 0.5, 0.75]
    assert np.quantile(draws({"mass": [1, 5]})["mass"], quartiles) == pytest.approx([2, 3, 4], rel=0.02)
    logs = draws({"mass": {"log_uniform": [0.01, 100]}})["mass"]
    assert np.quantile(logs, quartiles) == pytest.approx([0.1, 1, 10], rel=0.1)
    bell = draws({"mass": {"normal": [10, 2]}})["mass"]
    assert np.quantile(bell, quartiles) == pytest.approx([8.651, 10, 11.349], rel=0.01)
    values, counts = np.unique(draws({"gear": {"choice": [2, 3, 3, 3]}})["gear"], return_counts=True)
    assert (values.tolist(), counts[0] / counts.sum()) == ([2, 3], pytest.approx(0.25, abs=0.01))


def test_chance_leaves_the_rest_nominal():
    assert (draws({"mass": {"uniform": [5, 6], "chance": 0.3}})["mass"] == 2).mean() == pytest.approx(0.7, abs=0.01)


def test_normal_draws_are_clipped_to_the_limits():
    tint = draws({"tint": {"normal": [0.5, 5]}})["tint"]
    assert (tint.min(), tint.max()) == (0, 1)


def test_nothing_compounds_over_a_thousand_resets():
    sampler, seen = Sampler(BASE.overlay("dynamics"), 1), []
    for episode in range(1000):
        sampler.draw_episode(np.arange(1), episode_keys(np.zeros(1), episode))
        seen.append(sampler.records["mass"][0])
    assert 1.8 <= min(seen) < 1.81
    assert 2.19 < max(seen) <= 2.2


def test_streams_are_separate():
    everything = draws("all")
    assert np.array_equal(everything["mass"], draws("dynamics")["mass"])
    assert np.array_equal(everything["mass"], draws(["all", {"tint": 0.1}])["mass"])
    assert np.array_equal(everything["offset"], draws("none")["offset"])
    others = [everything["tint"], everything["offset"], draws("all", episode=1)["mass"], np.roll(everything["mass"], 1)]
    assert abs(np.corrcoef(everything["mass"], others)[0, 1:]).max() < 0.03


def test_groups_switch_only_their_own_parameters():
    visual = draws("visual", 100)
    assert (visual["mass"] == 2).all()
    assert len(set(visual["tint"])) == 100


def test_per_step_parameters_are_redrawn_and_the_others_kept():
    sampler, envs, keys = Sampler(BASE.overlay("all"), 4), np.arange(4), episode_keys(np.arange(4))
    sampler.draw_episode(envs, keys)
    before = sampler.records.copy()
    sampler.draw_step("visual", envs[:2], keys, np.ones(4, np.int64))
    assert (sampler.records["shake"] != before["shake"]).tolist() == [True, True, False, False]
    assert np.array_equal(sampler.records["tint"], before["tint"])


@given(st.floats(0, 1))
def test_strength_scales_the_distance_from_nominal(strength):
    full, dialled = draws("all", 2000), draws(["all", {"strength": strength, "tint": 0.9}], 2000)
    assert dialled["mass"] - 2 == pytest.approx(strength * (full["mass"] - 2), abs=1e-6)
    assert (dialled["gear"] != 1).mean() == pytest.approx(strength, abs=0.05)
    assert np.array_equal(dialled["offset"], full["offset"])
    assert dialled["tint"] == pytest.approx(0.9)


def test_a_file_overlays_and_a_group_name_replaces(tmp_path):
    (motors := tmp_path / "motors.yaml").write_text("mass: [3, 4]\n")
    default = BASE.overlay("all")
    assert str(default.overlay(motors)) == "all, mass=3 to 4"
    assert str(default.overlay("visual")) == "visual"
    assert str(default.overlay(["visual", "dynamics"])) == "all"
    assert str(default.overlay([str(motors), "visual"])) == "visual, mass=3 to 4"
    assert str(default.overlay([motors, "none"])) == "none"
    assert str(default.overlay(motors).overlay("visual")) == "visual, mass=3 to 4"
    assert str(BASE.overlay("mass=010")) == "none, mass=10"


def test_flags_files_and_mappings_agree(tmp_path):
    (file := tmp_path / "ä.yaml").write_bytes(b'\xef\xbb\xbf Mass : {Log-Uniform: [1e-2, "3"]}\r\n STRENGTH: 0.5\r\n')
    mapping = BASE.overlay({"mass": {"log_uniform": (0.01, 3)}, "strength": 0.5})
    assert BASE.overlay(file) == mapping
    assert BASE.overlay(["mass={log_uniform: [0.01, 3]}", "strength=0.5"]) == mapping


def test_the_written_form_draws_the_same():
    randomization = BASE.overlay(["visual", {"strength": 0.3, "gear": {"choice": [4], "chance": 0.5}}])
    assert np.array_equal(draws(randomization.written(), 50), draws(randomization, 50))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mas: 2", "unknown parameter 'mas'; did you mean 'mass'"),
        ("mass: [3, 1]", "mass: the low end 3 is above the high end 1"),
        ("mass: [1,5, 2,5]", "mass: 1,5: write decimals with a point"),
        ("mass: 1,5", "write decimals with a point"),
        ("mass: [1, inf]", "finite"),
        ("mass: nan", "finite"),
        ("mass: off", "valid number"),
        ("mass: (1, 2)", "square brackets"),
        ("mass: {uniform: [1, 2], chance: 0,5}", "without commas"),
        ("mass:", "valid number"),
        ("mass: [1, 2000]", "2000 is outside the limits, 0.001 to 1000 kg"),
        ("tint: {log_uniform: [0, 1]}", "positive"),
        ("tint: {normal: [0.5, -1]}", "negative"),
        ("tint: {choice: []}", "choice takes 1 to"),
        ("tint: {unifrom: [0, 1]}", "did you mean 'uniform'"),
        ("tint: {uniform: [0, 1], normal: [0, 1]}", "exactly one"),
        ("tint: {uniform: [0, 1], chance: 2}", "chance"),
        ("offset: {uniform: [0, 1], per: step}", "start parameter"),
        ("strength: 1.5", "strength"),
        ("groups: [visul]", "did you mean 'visual'"),
        ("mass: 1\nmass: 2", "line 2: 'mass' is given twice"),
        ("mass: 1\nMASS: 2", "'mass' is given twice"),
        ("mass: [1, 2", "not valid YAML"),
        ("- mass", "name: value"),
        ("mass: !!python/object/apply:os.getcwd []", "not valid YAML"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(tmp_path, text, message):
    (file := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UserError, match=r"mine\.yaml") as error:
        BASE.overlay(file)
    assert message in str(error.value)


def test_unknown_layers():
    with pytest.raises(UserError, match="did you mean 'visual'"):
        BASE.overlay("visaul")
    with pytest.raises(UserError, match=r"absent\.yaml: No such file"):
        BASE.overlay("absent.yaml")


_KEYS = st.sampled_from(["mass", "tint", "strength", "groups", "uniform", "normal", "choice", "chance", "per"])
_LEAVES = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3)


@given(st.dictionaries(_KEYS, st.recursive(_LEAVES, lambda x: st.lists(x, max_size=3) | st.dictionaries(_KEYS, x))))
def test_any_mapping_is_refused_or_draws_within_limits(mapping):
    try:
        drawn = draws(mapping, 20)
    except UserError:
        return
    for parameter in PARAMETERS:
        low, high = np.float32(parameter.limits)
        assert ((low <= drawn[parameter.name]) & (drawn[parameter.name] <= high)).all()


def test_a_weak_choice_is_rarer_and_spans_as_much():
    coin = Parameter("dynamics", "coin", "", 1, choice(0, 1), (0, 1), "")
    weak = Randomization((coin,)).overlay(["all", "strength=0.5"])
    assert weak.span(coin) == (0, 1)
    assert weak.overlay("strength=0").span(coin) == (1, 1)
