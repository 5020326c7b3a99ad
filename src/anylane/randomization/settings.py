"""Which parameters vary and how much: group names, files, flags and mappings, laid over one another."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import yaml
from pydantic import Field, TypeAdapter

from anylane.common.documents import listed, parse_yaml, read_json, read_yaml
from anylane.common.errors import UserError, match_keys, match_name, within
from anylane.common.files import looks_like_path
from anylane.onboard.folders import user_path
from anylane.randomization.distributions import Distribution, choice
from anylane.randomization.multipliers import as_ranges, is_multipliers
from anylane.randomization.parameters import Parameter

type Layer = str | os.PathLike[str] | Mapping[str, Any]
type Layers = Layer | Sequence[Layer] | Randomization | None

GROUP_WORDS = {"none": (), "visual": ("visual",), "dynamics": ("dynamics",), "all": ("visual", "dynamics")}

_STRENGTH: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(ge=0, le=1)])


@dataclass(frozen=True)
class Randomization:
    parameters: tuple[Parameter, ...] = field(repr=False)
    groups: frozenset[str] = frozenset()
    strength: float = 1.0
    overrides: Mapping[str, Distribution] = field(default_factory=dict)

    def distribution(self, parameter: Parameter) -> Distribution:
        """An override applies whether or not its group is on."""
        if parameter.name in self.overrides:
            return self.overrides[parameter.name]
        if parameter.group == "start" or (parameter.group in self.groups and not parameter.is_optional):
            return parameter.default
        return choice(parameter.nominal)

    def dial(self, parameter: Parameter) -> float:
        """The strength narrows ranges. It moves neither a value that the user pinned nor the start pose."""
        return 1.0 if self.distribution(parameter).is_fixed or parameter.group == "start" else self.strength

    def span(self, parameter: Parameter) -> tuple[float, float]:
        """The ends of what is drawn."""
        nominal, drawn, dial = parameter.nominal, self.distribution(parameter), self.dial(parameter)
        if drawn.kind == "choice" and dial:  # the strength makes its values rarer, not nearer
            return parameter.span(drawn.model_copy(update={"chance": drawn.chance * dial}))
        low, high = (nominal + dial * (end - nominal) for end in parameter.span(drawn))
        return low, high

    def overlay(self, layers: Layers) -> "Randomization":
        """Apply layers in order. Groups and schemes replace those that were on; `none` also forgets every range."""
        if isinstance(layers, Randomization):
            return layers
        if layers is None:
            return self
        given = listed(layers)
        words = [layer.strip().lower() if isinstance(layer, str) else None for layer in given]
        schemes = self._schemes()
        result = self._ungrouped() if any(word in (*GROUP_WORDS, *schemes) for word in words) else self
        for layer, word in zip(given, words, strict=True):
            if word == "none":
                result = Randomization(self.parameters)
            elif word in GROUP_WORDS:
                result = replace(result, groups=result.groups.union(GROUP_WORDS[word]))
            elif word in schemes:
                result = result._under(word)
            else:
                source, mapping = _load(layer, schemes)
                with within(source):
                    result = result._with(as_ranges(mapping) if is_multipliers(mapping) else mapping)
        return result

    def written(self) -> dict[str, Any]:
        """A layer that spells out every range, and so means the same after the defaults change."""
        ranges = {parameter.name: self.distribution(parameter) for parameter in self.parameters}
        return {
            "groups": sorted(self.groups),
            "strength": self.strength,
            **{name: d.values[0] if d.is_fixed else d.written() for name, d in ranges.items()},
        }

    def changes(self) -> dict[str, Distribution]:
        """The ranges that differ from what the groups alone would give."""
        plain = replace(self, overrides={})
        return {p.name: self.distribution(p) for p in self.parameters if self.distribution(p) != plain.distribution(p)}

    def simplified(self) -> "Randomization":
        """The same without the overrides that change nothing, so that its groups can still be switched."""
        return replace(self, overrides=self.changes())

    def idle(self) -> dict[str, dict[str, float]]:
        """The ranges that would do nothing, each with values of other parameters under which it would."""
        nominal = {each.name for each in self.parameters if self.distribution(each) == choice(each.nominal)}
        set_apart = self.changes().keys() - nominal
        lacking = {
            each.name: {other: value for other, value in each.needs.items() if other in nominal}
            for each in self.parameters
            if each.name in set_apart
        }
        return {name: needs for name, needs in lacking.items() if needs}

    def check_effect(self) -> None:
        """Refuse a range that would do nothing, which a user could take for a driver's robustness to it."""
        if self.groups and self.groups.isdisjoint(parameter.group for parameter in self.parameters):
            raise UserError(f"this world has no {min(self.groups)} parameters")
        for name, needs in self.idle().items():
            example = " and ".join(f"{other}={value:g}" for other, value in needs.items())
            raise UserError(f"{name} has no effect by itself; also set, for example, {example}")

    def __str__(self) -> str:
        word = next(word for word, groups in GROUP_WORDS.items() if self.groups == set(groups))
        words, changes = [word], self.changes()
        for scheme in self._schemes():
            if (own := self._ranges_of(scheme)).items() <= changes.items():
                words = [*words * bool(self.groups), scheme]
                changes = {name: value for name, value in changes.items() if name not in own}
        strength = [f"strength={self.strength:g}"] * (self.strength != 1)
        return ", ".join([*words, *strength, *(f"{name}={value}" for name, value in changes.items())])

    def _schemes(self) -> list[str]:
        return sorted({name for parameter in self.parameters for name in parameter.schemes})

    def _ungrouped(self) -> "Randomization":
        overrides = self.overrides
        for scheme in self._schemes():
            if (own := self._ranges_of(scheme)).items() <= overrides.items():
                overrides = {name: value for name, value in overrides.items() if name not in own}
        return replace(self, groups=frozenset(), overrides=overrides)

    def _ranges_of(self, scheme: str) -> dict[str, Distribution]:
        return {p.name: p.schemes[scheme] for p in self.parameters if scheme in p.schemes}

    def _under(self, scheme: str) -> "Randomization":
        """A scheme stands for the whole of its group: what it does not vary there is nominal."""
        groups = {parameter.group for parameter in self.parameters if scheme in parameter.schemes}
        kept = {
            p.name: self.overrides[p.name]
            for p in self.parameters
            if p.name in self.overrides and p.group not in groups
        }
        return replace(self, groups=self.groups - groups, overrides=kept | self._ranges_of(scheme))

    def _with(self, mapping: object) -> "Randomization":
        declared = {parameter.name: parameter for parameter in self.parameters}
        groups, strength, overrides = self.groups, self.strength, dict(self.overrides)
        for name, written in match_keys(mapping, ["groups", "strength", *declared], "parameter").items():
            with within(name):
                if name == "groups":
                    words = written.split(",") if isinstance(written, str) else listed(written)
                    groups = frozenset(g for word in words for g in GROUP_WORDS[match_name(word, GROUP_WORDS, "group")])
                elif name == "strength":
                    strength = _STRENGTH.validate_python(written)
                else:
                    overrides[name] = Distribution.parse(written, declared[name].default.per)
                    declared[name].check(overrides[name])
        return Randomization(self.parameters, groups, strength, overrides)


def beneath(layer: Layer, layers: Layers) -> list[Layer]:
    """With `layer` after the last that is a word, which may forget all ranges, and before those that name values."""
    given = listed(layers.written() if isinstance(layers, Randomization) else layers)
    words = (at + 1 for at, each in enumerate(given) if isinstance(each, str) and each.strip().lower() in GROUP_WORDS)
    given.insert(max(words, default=0), layer)
    return given


def overlay_text(notes: Sequence[str], layer: Mapping[str, Any]) -> str:
    """A file for `--randomization`, with a line for each range."""
    plain = {name: each.written() if isinstance(each, Distribution) else each for name, each in layer.items()}
    lines = (
        f"{name}: {yaml.safe_dump([each], default_flow_style=True, sort_keys=False, width=200)[1:-2]}\n"
        for name, each in plain.items()
    )
    return "".join(f"# {note}\n" for note in notes) + ("".join(lines) or "{}\n")


def _load(layer: object, schemes: Sequence[str]) -> tuple[object, object]:
    """What to call a layer in an error, and its `name: value` pairs."""
    if isinstance(layer, Mapping):
        return "randomization", layer
    if not isinstance(layer, str | os.PathLike):
        raise UserError(f"a randomization is a group name, a file, NAME=VALUE or a mapping, not {layer!r}")
    path = user_path(layer)
    if isinstance(layer, str) and not os.path.isfile(path):  # noqa: PTH113 (pathlib raises on a long flag)
        name, is_flag, value = layer.partition("=")
        if is_flag:
            with within(layer):
                return "randomization", {name: parse_yaml(value)}
        if "," in layer and not path.suffix:
            raise UserError(f"{layer!r} names several things; repeat --randomization, or pass a list in Python")
        if not looks_like_path(path):
            with within("neither a file nor a group"):
                match_name(layer, [*GROUP_WORDS, *schemes], "randomization")
    content = read_json(path) if path.suffix.lower() == ".json" else read_yaml(path)
    if isinstance(content, dict) and "randomization" in content and (len(content) == 1 or "format_version" in content):
        return path, content["randomization"]  # a run's config.yaml
    return path, content
