"""`anylane.drive` and `anylane.relay`: the robot's own programs, as calls."""

import os
from pathlib import Path
from typing import Any

from anylane.common.errors import match_keys
from anylane.onboard import relay as relaying
from anylane.onboard.drive import Drive, DriveOptions, run_drive


def drive(run: str | os.PathLike[str] | None, *, robot: str, **options: Any) -> Drive:
    """Drive over ROS until a key or a signal ends it. `options` are the command's flags. Call it in the main thread."""
    known: dict[str, Any] = match_keys(options, DriveOptions.__dataclass_fields__, "option")
    return run_drive(None if run is None else Path(run), DriveOptions(robot, **known))


def relay(*, robot: str) -> None:
    """Guard the wheels until a signal ends it. Call it on the robot, in the main thread."""
    relaying.relay(relaying.RelayOptions(robot))
