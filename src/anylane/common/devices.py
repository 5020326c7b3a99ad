"""Which of the CPU and a GPU does the work. It loads torch and CUDA only when they are asked for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, get_args

from numpy.typing import NDArray

from anylane.common.errors import UserError, how_to_install, match_name

if TYPE_CHECKING:
    from anylane.common.gpu import Gpu

Device = Literal["auto", "cpu", "cuda"]


def choose_device(device: str) -> str:
    """For networks."""
    device = match_name(device, get_args(Device), "device")
    if device == "cpu":
        return device
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        raise UserError("torch finds no CUDA device; use the device cpu, or install a CUDA build of torch")
    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def one_thread() -> Iterator[None]:
    """For small networks in the caller's own process. More threads gain nothing, and crawl on a busy machine."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def has_cuda_compiler() -> bool:
    return find_spec("numba_cuda") is not None


def open_gpu(state: Iterable[NDArray[Any]]) -> "Gpu":
    """For worlds."""
    choose_device("cuda")
    if not has_cuda_compiler():
        raise UserError(f"the worlds need numba-cuda to run on a GPU; {how_to_install('cuda')}")
    from anylane.common.gpu import Gpu

    return Gpu(state)


def on_host(values: Any) -> Any:
    """A tensor as NumPy's array, and anything else as it is."""
    return values.detach().cpu().numpy() if hasattr(values, "detach") else values
