"""Finds a user's training function, and the files that it is made of, without running any of them."""

import ast
import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from typing import TypedDict

from anylane.common.errors import UserError


class UserFunction(TypedDict):
    name: str
    """As `module:function`."""
    sources: dict[str, bytes]
    """Its module and those that it imports from the same folder, as they were when the study began."""
    installed: dict[str, Path]
    """The same files, where it is installed instead."""


def find_function(written: object, study_folder: Path) -> UserFunction:
    """Beside the study file, in the working directory, or installed."""
    module, _, name = (part.strip() for part in str(written).rpartition(":"))
    module = module.removesuffix(".py").replace("/", ".")
    if not all(map(str.isidentifier, [*module.split("."), name])):
        raise UserError(f"write the function as module:function, not {written!r:.60}")
    for root in (study_folder.absolute(), Path.cwd()):
        if _module_file(module, [str(root)]):
            sources = {relative: path.read_bytes() for relative, path in _sources(module, root).items()}
            return {"name": f"{module}:{name}", "sources": sources, "installed": {}}
    if module.partition(".")[0] in sys.stdlib_module_names:
        raise UserError(f"{module} is part of Python, and has no training function")
    if file := _module_file(module, None):
        root = file.parents[module.count(".") + (file.stem == "__init__")]
        return {"name": f"{module}:{name}", "sources": {}, "installed": _sources(module, root)}
    raise UserError(f"no module {module!r} is beside the study file, in the working directory or installed")


def _module_file(module: str, roots: list[str] | None) -> Path | None:
    first, *rest = module.split(".")
    spec = importlib.machinery.PathFinder.find_spec(first, roots) if roots else importlib.util.find_spec(first)
    if spec is None:
        return None
    if not rest:
        return Path(spec.origin) if spec.has_location and spec.origin else None
    return _module_file(".".join(rest), folders) if (folders := list(spec.submodule_search_locations or ())) else None


def _sources(module: str, root: Path) -> dict[str, Path]:
    """Follows import statements. A folder that one of them leads into is taken whole.

    Among installed libraries it takes the module's own package alone.
    """
    found: dict[str, Path] = {}
    tops = [module.partition(".")[0]]
    for top in tops:
        for path in sorted([*root.glob(f"{top}.py"), *root.glob(f"{top}/**/*.py")]):
            found[path.relative_to(root).as_posix()] = path
            if not root.name.endswith("-packages"):
                tops += sorted(_imported_by(path).difference(tops))
    return found


def _imported_by(path: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except SyntaxError as error:
        raise UserError(f"{path}: line {error.lineno}: {error.msg}") from None
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}
