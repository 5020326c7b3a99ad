"""Draws every parameter of a batch of environments from a `Randomization`."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device, kernel
from anylane.randomization.distributions import KINDS
from anylane.randomization.parameters import Group, record_type
from anylane.randomization.settings import Randomization
from anylane.randomization.streams import random_normal, random_uniform, stream

_LOG_UNIFORM, _NORMAL, _CHOICE = (KINDS.index(kind) for kind in ("log_uniform", "normal", "choice"))
_RULE = np.dtype(
    [(name, np.int64) for name in ("column", "stream", "kind", "first", "count")]
    + [(name, np.float64) for name in ("nominal", "low", "high", "chance", "strength")]
)


class Sampler:
    """Holds the values in force, as a matrix (`values`) and as named records over the same memory (`records`)."""

    adapts = False

    def __init__(self, randomization: Randomization, num_envs: int) -> None:
        parameters = randomization.parameters
        self.names = [parameter.name for parameter in parameters]
        self.nominal = np.array([parameter.nominal for parameter in parameters], np.float32)
        self.values = np.tile(self.nominal, (num_envs, 1))
        self._record_type = record_type(parameters)

        rules: list[tuple[float, ...]] = []
        numbers: list[float] = []
        each_step: dict[Group, list[int]] = {}
        for column, parameter in enumerate(parameters):
            distribution, strength = randomization.distribution(parameter), randomization.dial(parameter)
            where = (column, stream(parameter.name), KINDS.index(distribution.kind), len(numbers))
            how = (len(distribution.values), parameter.nominal, *parameter.limits, distribution.chance, strength)
            rules.append(where + how)
            numbers += distribution.values
            if distribution.per == "step" and not distribution.is_fixed:
                each_step.setdefault(parameter.group, []).append(column)
        self._rules, self._numbers = np.array(rules, _RULE), np.array(numbers)
        self._step_rules = {group: self._rules[columns] for group, columns in each_step.items()}
        self._first_tick = np.zeros(num_envs, np.int64)

    @property
    def records(self) -> Array:
        """Made on demand, since a stored view would part from `values` when the sampler is copied or pickled."""
        return np.frombuffer(self.values, self._record_type)

    def arrays(self) -> dict[str, Array]:
        """Its whole state."""
        return {"drawn": self.values}

    def report(self, envs: Array, succeeded: Array) -> None:
        """How the episodes of these environments ended, for a sampler that adapts."""

    def ranges(self) -> dict[str, tuple[float, float]]:
        """Those that adapt, as they stand."""
        return {}

    def rules_of(self, *names: str) -> tuple[Array, Array]:
        """For a kernel that calls `draw` itself, as often as it needs."""
        return self._rules.take([self.names.index(name) for name in names]), self._numbers

    def draw_episode(self, envs: Array, keys: Array) -> None:
        """Draw everything afresh for the environments with these indices. `keys` has a row for the whole batch."""
        _draw_batch(self._rules, self._numbers, envs, keys, self._first_tick, self.values)

    def draw_step(self, group: Group, envs: Array, keys: Array, ticks: Array) -> None:
        """Draw a group's per-step parameters. The same tick gives the same values, as a repeated frame needs."""
        if group in self._step_rules:
            _draw_batch(self._step_rules[group], self._numbers, envs, keys, ticks, self.values)


@device
def draw(rule: Record, numbers: Array, key: int, tick: int) -> float:
    counter = 3 * tick
    chance = rule.chance * rule.strength if rule.kind == _CHOICE else rule.chance
    if chance < 1 and random_uniform(key, rule.stream, counter) >= chance:
        return rule.nominal
    if rule.kind == _CHOICE:
        index = int(random_uniform(key, rule.stream, counter + 1) * rule.count) if rule.count > 1 else 0
        return numbers[rule.first + index]
    a, b = numbers[rule.first], numbers[rule.first + 1]
    if rule.kind == _NORMAL:
        value = min(max(a + b * random_normal(key, rule.stream, counter + 1), rule.low), rule.high)
    elif rule.kind == _LOG_UNIFORM:
        value = a * math.exp(math.log(b / a) * random_uniform(key, rule.stream, counter + 1))
    else:
        value = a + (b - a) * random_uniform(key, rule.stream, counter + 1)
    return rule.nominal + rule.strength * (value - rule.nominal)


@kernel
def _draw_batch(rules: Array, numbers: Array, envs: Array, keys: Array, ticks: Array, values: Array) -> None:
    for env in envs:
        for index in range(len(rules)):
            values[env, rules[index].column] = draw(rules[index], numbers, keys[env], ticks[env])
