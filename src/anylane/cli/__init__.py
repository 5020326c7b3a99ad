"""The command line: parse, call, print."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib.metadata import version

import tyro

from anylane.cli import commands, robot
from anylane.common.errors import UserError
from anylane.common.processes import ChildError

_COMMANDS = {
    "train": commands.train,
    "evaluate": commands.evaluate,
    "stress": commands.stress,
    "study": commands.study,
    "collect": commands.collect,
    "combine": commands.combine,
    "compare": commands.compare,
    "linearize": commands.linearize,
    "replay": robot.replay,
    "identify": robot.identify,
    "export": robot.export,
    "drive": robot.drive,
    "relay": robot.relay,
    "virtual-robot": robot.virtual_robot,
    "preview": commands.preview,
    "list": commands.list_,
}


def main(arguments: Sequence[str] | None = None) -> None:
    if list(sys.argv[1:] if arguments is None else arguments) == ["--version"]:
        print(version("anylane"))
        return
    atexit.register(gc.freeze)  # or Python spends its last second collecting torch's garbage
    try:
        tyro.extras.subcommand_cli_from_dict(
            _COMMANDS,  # type: ignore[arg-type]
            prog="anylane",
            description="Train a camera driver in minutes, and know what will break it.",
            args=arguments,
            config=(tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone),
        )
    except (UserError, ChildError) as error:
        sys.exit(f"anylane: {error}")
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        sys.exit(f"anylane: {error.filename}: {error.strerror}" if error.filename else f"anylane: {error}")
    except KeyboardInterrupt:
        print("anylane: interrupted", file=sys.stderr)
        sys.exit(130)
