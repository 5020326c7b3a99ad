"""Reading the YAML and JSON that users write, within limits."""

import json
import re
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import yaml

from anylane.common.errors import UserError, within

MAX_YAML_BYTES = 2**20
_MOST_DEPTH, _MOST_VALUES = 32, 500_000
_INT = "tag:yaml.org,2002:int"
_SEPARATING = re.compile(r"(?<=[:,])[ \t]+|(?<![ \t])[ \t]++(?=[#\r\n\0])")  # YAML allows tabs here, and PyYAML none


class _Loader(yaml.SafeLoader):
    """Reads plain values as YAML 1.2 does: 045 is 45, 1e6 is a number and `off` is a word.

    It also refuses equal keys, of which PyYAML would silently keep the last, and decimal commas.
    """

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def __init__(self, text: str | bytes) -> None:
        super().__init__(text)
        self.buffer: str = _SEPARATING.sub(lambda gap: " " * len(gap[0]), self.buffer)
        self._values = 0
        self._keys: list[str] = []  # that lead to the node at hand
        self._sizes: dict[yaml.Node | None, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        """Counts an alias as all that it stands for, since a few lines of them can stand for billions of values."""
        event, before = self.peek_event(), self._values
        if isinstance(event, yaml.AliasEvent):
            node = super().compose_node(parent, index)
            self._values += self._sizes.get(node, _MOST_VALUES + 1)  # unknown for an alias inside its own anchor
        else:
            self._values += 1
            if len(self._keys) >= _MOST_DEPTH:
                raise UserError(f"line {event.start_mark.line + 1}: nested deeper than the limit of {_MOST_DEPTH}")
            self._keys.append(index.value if isinstance(index, yaml.ScalarNode) else "")
            node = super().compose_node(parent, index)
            if isinstance(node, yaml.SequenceNode):
                _check_commas(node, self._keys)
            self._keys.pop()
            self._sizes[node] = self._values - before
        if self._values > _MOST_VALUES:
            raise UserError(f"has more than the limit of {_MOST_VALUES:,} values, with its aliases written out")
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode):
                if node.flow_style and isinstance(value, yaml.ScalarNode) and key.value.isdigit() and not value.value:
                    raise UserError(f"line {key.start_mark.line + 1}: write numbers with a point and without commas")
                if key.value in seen:
                    raise UserError(f"line {key.start_mark.line + 1}: {key.value!r} is given twice")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "null": r"~|null|",
    "bool": r"true|false",
    "int": r"[-+]?[0-9]+(_[0-9]+)*",
    "float": r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$", re.IGNORECASE), None)
_Loader.add_constructor(_INT, lambda _, node: int(node.value))


def _check_commas(node: yaml.SequenceNode, keys: list[str]) -> None:
    """Refuses [0,05] and [1,5, 2]. Nothing tells [1,5] or [1,0,0, 0,1,0] from what they seem."""
    pairs = [(a, b) for a, b in pairwise(node.value) if a.end_mark.line == b.start_mark.line]
    tight = {a: b for a, b in pairs if b.start_mark.column == a.end_mark.column + 1}
    is_spaced = len(tight) < len(pairs) and tight.keys().isdisjoint(tight.values())
    for whole, part in tight.items():
        if whole.tag == part.tag == _INT and part.value.isdigit() and (is_spaced or re.match(r"0\d", part.value)):
            place = ": ".join([f"line {whole.start_mark.line + 1}", *filter(None, keys), f"{whole.value},{part.value}"])
            raise UserError(f"{place}: write decimals with a point, and a space after a comma between numbers")


def parse_yaml(text: str | bytes) -> Any:
    try:
        return yaml.load(text, _Loader)
    except UserError:
        raise
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        if "'\\t'" in str(error.problem):
            raise UserError(f"{line}YAML takes spaces here, and no tab") from None
        raise UserError(f"{line}not valid YAML: {', '.join(filter(None, (error.context, error.problem)))}") from None
    except yaml.YAMLError:
        raise UserError("not UTF-8 or UTF-16 text; save it as UTF-8") from None
    except ValueError as error:
        raise UserError(f"not valid YAML: {error}") from None


def read_yaml(path: Path, most_bytes: int = MAX_YAML_BYTES) -> Any:
    with within(path):
        return parse_yaml(read_limited(path, most_bytes))


def read_limited(path: Path, most_bytes: int = MAX_YAML_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise UserError(error.strerror) from None
    if len(content) > most_bytes:
        raise UserError(f"larger than the limit of {most_bytes // 2**20} MB")
    return content


def read_json(path: Path) -> Any:
    """YAML would refuse the tabs that JSON is often indented with."""
    with within(path):
        try:
            return json.loads(read_limited(path), object_pairs_hook=distinct)
        except UserError:
            raise
        except (ValueError, RecursionError) as error:
            raise UserError(f"not valid JSON: {error}") from None


def listed(value: Any) -> list[Any]:
    """What may be given as one value, as several or not at all."""
    is_several = isinstance(value, Sequence | Set | Iterator) and not isinstance(value, str)
    return list(value) if is_several else [] if value is None else [value]


def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        names = [name for name, _ in pairs]
        raise UserError(f"{max(mapping, key=names.count)!r} is given twice")
    return mapping
