"""Real frames for training, held in memory at the network's size."""

from pathlib import Path

import numpy as np

from anylane.common.compiled import Array
from anylane.datasets.recordings import read_frames, recordings
from anylane.datasets.scenes import Shape

MOST_BYTES = 2**30


def load_real(path: Path, shape: Shape) -> Array:
    """Where they would take more than `MOST_BYTES`, every second frame is kept, or every fourth, and so on."""
    kept: list[Array] = []
    stride = 1
    for number, frame in enumerate(frame for file in recordings(path) for frame in read_frames(file)):
        if number % stride == 0:
            kept.append(shape.fit([frame])[0])
            if len(kept) * kept[0].nbytes > MOST_BYTES:
                kept, stride = kept[::2], 2 * stride
    return np.stack(kept)
