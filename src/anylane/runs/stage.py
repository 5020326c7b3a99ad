"""Trains one stage of a run, in a process of its own, from its last checkpoint.

Two single-threaded processes are much faster than one with two threads. Each prints its progress, a share per line.
"""

import _thread
import json
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import torch
from safetensors import SafetensorError, safe_open

from anylane.common.errors import UserError
from anylane.learning.trainer import Trainer
from anylane.runs.folder import Curve, Run, write_tensors
from anylane.runs.inputs import Inputs
from anylane.runs.practice import control_trainer
from anylane.runs.recipes import SERVER_GRACE
from anylane.runs.seal import check_seal, seal
from anylane.runs.seeing import perception_trainer

_TRAINERS = {"perception": perception_trainer, "control": control_trainer}
_NO_INPUTS = Inputs()
_QUICK_SAVE = 0.2  # s; checkpoints that take longer, as with a replay of frames, come that much more rarely


def train_alone(run: Run, stage: str, device: str, report: Callable[[float], None], inputs: Inputs) -> None:
    """For a process that does nothing else meanwhile, since it changes torch's global settings."""
    torch.set_num_threads(1)
    if device != "cpu":
        os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
        torch.use_deterministic_algorithms(True)
    torch.distributions.Distribution.set_default_validate_args(False)  # each round is checked as a whole
    torch.set_flush_denormal(True)  # or idle units' moments decay into numbers that are slow to compute with
    try:
        train_stage(run, stage, torch.device(device), report, inputs)
    finally:
        torch.set_flush_denormal(False)  # it would change the rounding of whatever this process does next


def train_stage(
    run: Run,
    stage: str,
    device: torch.device,
    report: Callable[[float], None],
    inputs: Inputs = _NO_INPUTS,
    checkpoint_seconds: float = 10,
) -> None:
    with _TRAINERS[stage](run, inputs, device) as trainer:
        run.write_curve(stage, _train(trainer, run, stage, report, checkpoint_seconds))
    run.write_weights(stage, trainer.result())
    run.checkpoint_file(stage).unlink(missing_ok=True)


def _train(trainer: Trainer, run: Run, stage: str, report: Callable[[float], None], checkpoint_seconds: float) -> Curve:
    curve = _restore(trainer, run, stage) if run.checkpoint_file(stage).exists() else []
    due = time.monotonic() + checkpoint_seconds
    for number in range(len(curve), trainer.rounds):
        curve.append(trainer.train_round(number))
        weights = (weight.sum().item() for weight in trainer.networks.parameters())
        if not all(map(math.isfinite, (*curve[-1].values(), *weights))):
            raise UserError(f"its weights are no longer finite; train again with a lower --{stage}.learning-rate")
        if (began := time.monotonic()) >= due:
            state = trainer.state()
            write_tensors(run.checkpoint_file(stage), state, {"curve": json.dumps(curve), "seal": seal(state)})
            run.write_curve(stage, curve)
            due = time.monotonic() + checkpoint_seconds * max((time.monotonic() - began) / _QUICK_SAVE, 1)
        report((number + 1) / trainer.rounds)
    return curve


def _restore(trainer: Trainer, run: Run, stage: str) -> Curve:
    try:
        with safe_open(run.checkpoint_file(stage), "pt") as file:
            state, notes = {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
            check_seal(run.checkpoint_file(stage), state, notes.get("seal"))
            trainer.restore(state)
            return json.loads(notes["curve"])
    except (SafetensorError, RuntimeError, KeyError):
        message = f"{run.checkpoint_file(stage)} is damaged or from other settings; delete it to redo this stage"
        raise UserError(message) from None


def _stop_with_parent(run: Run) -> None:
    os.read(sys.stdin.fileno(), 1)
    with suppress(UserError, OSError):
        if run.recipe.is_on_server:
            _thread.interrupt_main()
            time.sleep(SERVER_GRACE)
    os._exit(1)


def main(folder: str, stage: str, device: str, real: str, dataset: str) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # even where our parent ignores it
    threading.Thread(target=_stop_with_parent, args=[Run(folder)], daemon=True).start()
    try:
        train_alone(
            Run(folder), stage, device, lambda share: print(share, flush=True), Inputs.of(real or None, dataset or None)
        )
    except (UserError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
