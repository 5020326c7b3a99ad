"""Outside data: `$NAME` in a study file stands for the path of `--data NAME=PATH`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from anylane.common.errors import UserError, match_keys, within
from anylane.onboard.folders import user_path

_MENTION = re.compile(r"\s*\$([^\W\d][\w-]*)(?:/(.*?))?\s*")


def names_in(written: Any) -> list[str]:
    if isinstance(written, dict | list):
        parts = written.values() if isinstance(written, dict) else written
        return list(dict.fromkeys(name for part in parts for name in names_in(part)))
    return [mention[1].lower()] if isinstance(written, str) and (mention := _MENTION.fullmatch(written)) else []


class Data:
    def __init__(self, given: Mapping[str, str | os.PathLike[str]], wanted: list[str]) -> None:
        with within("--data"):
            if given and not wanted:
                raise UserError("this study takes no data")
            matched: dict[str, Any] = match_keys(given, wanted, "name")
            self._paths = {name: _existing(user_path(path).absolute()) for name, path in matched.items()}

    def why_missing(self, written: Any) -> str | None:
        flags = [f"--data {name}=PATH" for name in names_in(written) if name not in self._paths]
        return f"needs {' and '.join(flags)}" if flags else None

    def fill_in(self, written: Any) -> Any:
        if isinstance(written, dict):
            return {key: self.fill_in(value) for key, value in written.items()}
        if isinstance(written, list):
            return list(map(self.fill_in, written))
        if isinstance(written, str) and (mention := _MENTION.fullmatch(written)):
            return _existing(self._paths[mention[1].lower()] / (mention[2] or ""))
        return written


def _existing(path: Path) -> Path:
    if not path.exists():
        raise UserError(f"{path} does not exist")
    return path
