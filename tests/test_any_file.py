"""Whatever stands in any place of a good file, it loads or gets a message."""

import copy
from contextlib import suppress

import numpy as np
import pytest
import yaml
from helpers import RING_YAML, hold, started
from hypothesis import given, settings
from hypothesis import strategies as st

from anylane import UserError
from anylane.runs.resolve import resolve
from anylane.studies.plan import make_plan

MAP = yaml.safe_load(RING_YAML) | {
    "start_tile": [0, 1],
    "start_pose": [[0.2, 0, 0.3], -1.5],
    "objects": [
        {"kind": "duckie", "pos": [1.5, 1.5], "rotate": 30, "height": 0.06},
        {"kind": "cone", "place": {"tile": [1, 1], "relative": {"~SE2Transform": {"p": [0, 0.1], "theta_deg": 5}}}},
        {"kind": "sign_stop", "attach": {"tile": [1, 1], "slot": 2}},
    ],
}
RECIPE = {
    "recipe": "duckie",
    "preset": "smoke",
    "seed": 3,
    "randomization": ["all", {"trim": [-0.1, 0.1], "strength": 0.5}],
    "perception": {"frame_size": [24, 32], "channels": [8, 8]},
    "control": {"learner": "ppo", "exploration": [0.2, 0.1]},
}
STUDY = {
    "question": "?",
    "seeds": [1, 2],
    "base": {"preset": "smoke"},
    "arms": {"a": {"recipe": "lane", "control.width": 8}, "b": "sup", "c": {"combine": ["b", "a"]}},
    "baseline": "a",
    "conditions": {"late": {"world": "duckie", "randomization": {"camera_latency": 0.1}, "size": [48, 64]}},
    "metrics": ["offset_cm"],
    "thresholds": [{"curve": "control.offset_cm", "below": 2}],
    "published": [{"source": "Table 1", "arm": "a", "condition": "late", "figures": {"offset_cm": 3}}],
}
WORDS = st.sampled_from(["", " ", "0,5", "1e-3", "7", "é", "none", "a", "4way/N", "../x", "a\0b", "~x/y", "x" * 300])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.sampled_from([-1, 0, 1, 2, 10**30, 10**400]) | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS | st.integers(0, 1), inner, max_size=2),
    max_leaves=4,
)


def places(content):
    yield ()
    if isinstance(content, dict | list):
        for key in content if isinstance(content, dict) else range(len(content)):
            yield from ((key, *rest) for rest in places(content[key]))


def changed(content, place, value):
    if not place:
        return value
    content = copy.copy(content)
    content[place[0]] = changed(content[place[0]], place[1:], value)
    return content


def drive(path):
    world = started(2, map=path, size=(12, 16))
    assert np.isfinite([*hold(world, 0, 3).flat, *world.labels.flat, world.observe(world.all).mean()]).all()


@pytest.mark.parametrize(
    ("good", "read"),
    [
        (MAP, drive),
        (RECIPE, lambda path: resolve(path, None, {}, None)),
        (STUDY, lambda path: make_plan(path, None, {})),
    ],
    ids=["map", "recipe", "study"],
)
def test_it_loads_or_is_refused(tmp_path, good, read):
    (path := tmp_path / "file.yaml").write_text(yaml.safe_dump(good))
    read(path)

    @settings(max_examples=150)
    @given(st.sampled_from(list(places(good))), ANYTHING)
    def check(place, value):
        path.write_text(yaml.safe_dump(changed(good, place, value), sort_keys=False))
        with suppress(UserError, OSError):
            read(path)

    check()
