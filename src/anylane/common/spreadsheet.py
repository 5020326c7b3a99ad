"""CSV in which text from users stays text."""

import csv
import io
import re
from collections.abc import Iterable


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        # Also after a separator of another locale, at which a spreadsheet there would begin a new cell
        return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", value)
    return f"{value:.9g}" if isinstance(value, float) else value
