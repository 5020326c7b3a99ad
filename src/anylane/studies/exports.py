"""A study's results as CSV and Markdown, in which names from users stay text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields

from anylane.studies.analysis import Row
from anylane.studies.tables import Table


def as_csv(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(_for_spreadsheets, astuple(row)) for row in rows)
    return text.getvalue()


def _for_spreadsheets(value: object) -> object:
    if isinstance(value, str):
        # Also after a separator of another locale, at which a spreadsheet there would begin a new cell
        return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", value)
    return f"{value:.9g}" if isinstance(value, float) else value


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
