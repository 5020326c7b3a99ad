"""Writes `driver.onnx`."""

import logging
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import onnxscript  # noqa: F401 (torch would import it only on export, after the wait for training)
import torch
from torch import Tensor, nn

from anylane.common.files import write_atomically
from anylane.driver.file import state_layout
from anylane.driver.module import Driver
from anylane.onboard.model import FORMAT_VERSION

# What ONNX Runtime 1.19 reads, the last release for the robot's Python 3.8
_OPSET, _IR_VERSION = 18, 10


def warm_up() -> None:
    """The first export of a process takes seconds longer, which can pass while something else is waited for."""
    _convert(nn.Identity(), {"in": torch.zeros(1)}, ["out"])


def export(driver: Driver, path: Path, world: str, rate: int) -> None:
    inputs = driver.example_inputs()
    model = _convert(driver, inputs, driver.output_names)
    model.ir_version = _IR_VERSION
    graph = model.graph
    # The exporter leaves stack traces everywhere, with the paths of this machine in them.
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        del part.metadata_props[:]
    model.producer_name, model.producer_version = "anylane", version("anylane")
    layout = {"state": state_layout(world)} if "state" in inputs else {}
    for key, value in {"format_version": FORMAT_VERSION, "world": world, "rate": rate, **layout}.items():
        model.metadata_props.add(key=key, value=str(value))
    write_atomically(path, model.SerializeToString())


def _convert(module: nn.Module, inputs: dict[str, Tensor], outputs: list[str]) -> Any:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns that torchvision is absent
    logging.getLogger("onnxscript").setLevel(logging.ERROR)  # and this one, of what it leaves unsimplified
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return program.model_proto
