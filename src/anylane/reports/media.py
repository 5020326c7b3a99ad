"""Frames into grids, PNG and MP4."""

import io
from collections.abc import Iterable

import av
import numpy as np
from PIL import Image

from anylane.common.compiled import Array

_GAP = 2  # px; even, since H.264 needs even sides
# With AVX-512, the encoder would read memory that it never set, and the same frames would give different files.
_H264 = {"preset": "veryfast", "crf": "26", "x264-params": "cpu-independent=1"}


def grid(frames: Array, columns: int) -> Array:
    """Row by row, with white gaps. The number of frames must be a multiple of `columns`."""
    padded = np.pad(frames, ((0, 0), (0, _GAP), (0, _GAP), (0, 0)), constant_values=255)
    _, height, width, _ = padded.shape
    sheet = padded.reshape(-1, columns, height, width, 3).swapaxes(1, 2).reshape(-1, columns * width, 3)
    return np.ascontiguousarray(sheet[:-_GAP, :-_GAP])


def encode_picture(picture: Array, kind: str = "png") -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, kind, quality=90)
    return buffer.getvalue()


def encode_video(frames: Iterable[Array], rate: int) -> bytes:
    """H.264 in MP4, which browsers play."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate, options=_H264)
        for number, frame in enumerate(frames):
            if number == 0:
                stream.cctx.height, stream.cctx.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return buffer.getvalue()
