"""Tells this user's checkpoints from a stranger's, whose arrays would reach kernels that check no index."""

import hmac
import os
import secrets
from collections.abc import Mapping
from pathlib import Path

import torch
from filelock import FileLock
from platformdirs import user_state_path
from torch import Tensor

from anylane.common.errors import UserError
from anylane.common.files import write_atomically

TRUST_VARIABLE = "ANYLANE_TRUST_CHECKPOINTS"


def seal(state: Mapping[str, Tensor]) -> str:
    mark = hmac.new(_key(), digestmod="sha256")
    for name in sorted(name for name in state if name.startswith("arrays/")):
        mark.update(f"{name} {state[name].dtype} {list(state[name].shape)}".encode())
        mark.update(state[name].flatten().view(torch.uint8).numpy().data)
    return mark.hexdigest()


def check_seal(file: Path, state: Mapping[str, Tensor], found: str | None) -> None:
    if os.environ.get(TRUST_VARIABLE) != "1" and found != seal(state):
        raise UserError(
            f"{file} was written by another user or machine, and a forged one could run code. "
            f"Set {TRUST_VARIABLE}=1 if you trust it, or delete it to redo this stage"
        )


def _key() -> bytes:
    file = user_state_path("anylane") / "checkpoint.key"
    try:
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(file.with_suffix(".lock")):
            if not file.exists():
                write_atomically(file, secrets.token_bytes())
            return file.read_bytes()
    except OSError:  # without a home to write in, training goes on and no checkpoint counts as one's own
        return secrets.token_bytes()
