"""Installs an extra beside anylane: `python -m anylane.extras NAME [PIP'S OPTIONS]`.

Two extras hold source packages that pip cannot build by itself on Python 3.14. Box2D calls `swig` without asking for
it, and Duckietown's set-up scripts read their version from `ast.Constant.s`, which that Python removed.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
from importlib.metadata import metadata
from pathlib import Path

from anylane.common.errors import UserError, match_name

_BUILD_TOOLS = {"official": ["setuptools"], "box2d": ["setuptools", "swig==4.*"]}
_OLD_AST = "import ast\nast.Constant.s = property(lambda node: node.value)\n"


def install(name: str = "", *options: str) -> int:
    """Returns pip's exit status."""
    extra = match_name(name, metadata("anylane").get_all("Provides-Extra", []), "extra")
    pip = [sys.executable, "-m", "pip", "install", *options]
    if extra not in _BUILD_TOOLS:
        return subprocess.call([*pip, f"anylane[{extra}]"])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sitecustomize.py").write_text(_OLD_AST)
        variables = {
            "PYTHONPATH": folder,
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
        }
        return subprocess.call([*pip, *_BUILD_TOOLS[extra]]) or subprocess.call(
            [*pip, "--no-build-isolation", f"anylane[{extra}]"], env=os.environ | variables
        )


if __name__ == "__main__":
    try:
        sys.exit(install(*sys.argv[1:]))
    except UserError as error:
        sys.exit(str(error))
