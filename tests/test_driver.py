import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from helpers import started

import anylane
from anylane.common.resize import area_resize
from anylane.control.history import Filters
from anylane.driver.export import export


def test_the_file_has_the_documented_interface(smoke_run):
    model = onnx.load(smoke_run.driver_file)
    onnx.checker.check_model(model, full_check=True)

    def describe(values):
        tensors = {value.name: value.type.tensor_type for value in values}
        return {name: (t.elem_type, [side.dim_value for side in t.shape.dim]) for name, t in tensors.items()}

    single, byte, memory = onnx.TensorProto.FLOAT, onnx.TensorProto.UINT8, [Filters(7).memory_size]
    assert describe(model.graph.input) == {
        "frame": (byte, [48, 64, 3]),
        "memory": (single, memory),
        "dt": (single, [1]),
    }
    outputs = {"action": (single, [2]), "next_memory": (single, memory), "lane": (single, [2])}
    assert describe(model.graph.output) == outputs
    assert {p.key: p.value for p in model.metadata_props} == {"format_version": "1", "world": "duckie", "rate": "30"}


def test_no_file_of_a_run_holds_a_path_of_this_machine(smoke_run):
    for path in smoke_run.folder.iterdir():
        for place in (sys.prefix, anylane.__path__[0], str(smoke_run.folder)):
            assert place.encode() not in path.read_bytes(), path


def test_the_file_agrees_with_torch_also_where_the_steering_saturates(smoke_run, tmp_path):
    module = smoke_run.load_driver().requires_grad_(False)
    module.controller.output.weight *= 40
    export(module, tmp_path / "driver.onnx", "duckie", 30)
    file, memory, lowest = anylane.DriverFile(tmp_path), torch.zeros(Filters(7).memory_size), []
    world = started(40, randomization="all", size=file.frame_size)
    flat = [np.full((*file.frame_size, 3), colour, np.uint8) for colour in (0, 255, (255, 0, 0))]
    for frame in [*world.observe(world.all), *flat]:
        outputs = file.run(frame, memory.numpy(), 0.04, (0, 0))
        action, memory, lane = module(torch.from_numpy(frame), memory, torch.tensor([0.04]))
        np.testing.assert_allclose(outputs["action"], action, atol=1e-4)
        np.testing.assert_allclose(outputs["lane"], lane, atol=1e-4)
        np.testing.assert_allclose(outputs["next_memory"], memory, atol=1e-3)
        lowest.append(action.min().item())
        assert action.max() == pytest.approx(1)
    assert min(lowest) == pytest.approx(-1 / 3)


def test_a_moved_run_acts_the_same_in_a_new_process_without_torch(smoke_run, tmp_path):
    moved = shutil.copytree(smoke_run.folder, tmp_path / "elsewhere")
    code = (
        "import sys, numpy, anylane; frame = numpy.random.default_rng(0).integers(0, 256, (120, 160, 3), 'uint8');"
        "print(anylane.DriverFile(sys.argv[1])(frame)['action'].tolist(), 'torch' in sys.modules)"
    )
    frame = np.random.default_rng(0).integers(0, 256, (120, 160, 3), "uint8")
    expected = anylane.DriverFile(smoke_run)(frame)["action"].tolist()
    assert subprocess.check_output([sys.executable, "-c", code, moved], text=True).strip() == f"{expected} False"


@pytest.mark.parametrize("size", [(120, 160), (96, 128), (77, 100), (24, 32)])
def test_area_resize_averages_exactly(size):
    frame = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    rows = np.repeat(frame, 48, axis=0).reshape(48, size[0], size[1], 3).mean(axis=1)
    exact = np.repeat(rows, 64, axis=1).reshape(48, 64, size[1], 3).mean(axis=2)
    assert abs(area_resize(frame, (48, 64)) - exact).max() <= 0.501


def test_wrong_files_are_refused(smoke_run, tmp_path):
    with pytest.raises(anylane.UserError, match="does not exist"):
        anylane.evaluate(tmp_path)
    (path := tmp_path / "driver.onnx").write_bytes(smoke_run.driver_file.read_bytes()[:1000])
    with pytest.raises(anylane.UserError, match="not a driver file"):
        anylane.evaluate(path)
    for metadata, message in [({"world": "sailing"}, "sailing world"), ({"format_version": "99"}, "upgrade")]:
        model = onnx.load(smoke_run.driver_file)
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, path)
        with pytest.raises(anylane.UserError, match=message):
            anylane.evaluate(path)


@pytest.mark.parametrize("dt", [np.nan, 0, -1])
def test_a_senseless_dt_counts_as_the_nominal_one(smoke_run, dt):
    frame = started().observe(np.arange(1))[0]
    ours, usual = anylane.DriverFile(smoke_run)(frame, dt), anylane.DriverFile(smoke_run)(frame)
    np.testing.assert_allclose(ours["next_memory"], usual["next_memory"], atol=1e-6)
