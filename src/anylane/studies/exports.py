"""A study's results as CSV and Markdown, in which names from users stay text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields

from anylane.common.spreadsheet import csv_text
from anylane.studies.analysis import Row
from anylane.studies.tables import Table


def as_csv(rows: Iterable[Row]) -> str:
    return csv_text((field.name for field in fields(Row)), map(astuple, rows))


def as_markdown(title: str, paragraphs: Iterable[str], tables: Iterable[Table]) -> str:
    blocks = [f"# {_escape(title)}", *map(_escape, paragraphs)]
    for table in tables:
        lines = [_line(["", *table.columns]), "|---|" + "---:|" * len(table.columns)]
        lines += [_line([arm, *map(str, cells)]) for arm, cells in table.rows.items()]
        blocks += [f"## {_escape(table.title)}", "\n".join(lines)]
    return "\n\n".join(blocks) + "\n"


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_escape, cells))} |"


def _escape(text: str) -> str:
    """Square brackets make a link only before a parenthesis, and an underscore inside a word is no emphasis."""
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*|~$#]|(?<=\])\(|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
