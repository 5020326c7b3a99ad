"""`anylane.export`: a folder that drives by itself, from the very files that `anylane drive` runs."""

import os
from pathlib import Path

from anylane import onboard
from anylane.common.files import write_atomically
from anylane.onboard.folders import new_folder
from anylane.onboard.model import FILE_NAME, Model


def export(run: str | os.PathLike[str], *, out: str | os.PathLike[str] | None = None) -> Path:
    """`run` is a run folder or a driver file, of a camera driver for the Duckie world."""
    (model := Model(run)).check_for_robot()
    (package := (folder := new_folder(out, "export")) / "onboard").mkdir()
    for source in Path(onboard.__file__).parent.glob("*.py"):
        write_atomically(package / source.name, source.read_bytes())
    for source in Path(__file__).with_name("exported").iterdir():
        write_atomically(folder / source.name, source.read_bytes())
    write_atomically(folder / FILE_NAME, model.path.read_bytes())
    return folder
