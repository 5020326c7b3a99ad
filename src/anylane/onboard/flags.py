"""The command lines of an exported folder, made from the same options as anylane's."""

from __future__ import annotations

import argparse
import sys
from dataclasses import MISSING, fields
from typing import Any, Callable

from .errors import UserError


def main(command: Callable[[Any], object], options: Any) -> None:
    """`options` is a dataclass of text, numbers and switches."""
    parser = argparse.ArgumentParser(description=command.__doc__)
    for each in fields(options):
        kind: dict[str, Any] = {"type": float if "float" in str(each.type) else str}
        form = {"action": "store_true"} if each.type == "bool" else kind
        default: dict[str, Any] = {"required": True} if each.default is MISSING else {"default": each.default}
        parser.add_argument(f"--{each.name.replace('_', '-')}", help=each.metadata["help"], **form, **default)
    try:
        command(options(**vars(parser.parse_args())))
    except (UserError, OSError) as error:
        sys.exit(str(error))
