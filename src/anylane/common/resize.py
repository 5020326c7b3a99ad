"""Area resizing, as the driver file expects of its caller. Pillow's box filter is exact only at whole ratios."""

import math

import numpy as np

from anylane.common.compiled import ZERO, Array, f32, kernel, u64


def area_resize(frame: Array, size: tuple[int, int]) -> Array:
    """Each pixel becomes the mean of the area that it covers."""
    if frame.shape[:2] == size:
        return frame
    out = np.empty((*size, 3), np.uint8)
    rows = np.ascontiguousarray(frame).reshape(len(frame), -1)
    _resize(rows, np.empty(rows.shape[1], np.float32), out)
    return out


@kernel
def _resize(rows: Array, line: Array, out: Array) -> None:
    height, width = len(rows), len(line) // 3
    tall, wide = height / out.shape[0], width / out.shape[1]
    for y in range(out.shape[0]):
        for i in range(len(line)):
            line[i] = ZERO
        for row in range(int(y * tall), min(math.ceil((y + 1) * tall), height)):
            weight, source = f32((min(row + 1, (y + 1) * tall) - max(row, y * tall)) / (tall * wide)), rows[row]
            for i in range(len(line)):
                line[i] += weight * f32(source[i])
        for x in range(out.shape[1]):
            red = green = blue = 0.5
            for column in range(int(x * wide), min(math.ceil((x + 1) * wide), width)):
                share, at = min(column + 1, (x + 1) * wide) - max(column, x * wide), 3 * column
                red += share * line[u64(at)]
                green += share * line[u64(at + 1)]
                blue += share * line[u64(at + 2)]
            out[y, x, 0], out[y, x, 1], out[y, x, 2] = red, green, blue
