"""From one set of labels to another, so that any controller of labels suits any encoder of them."""

import torch
from torch import Tensor

from anylane.worlds.wheeled.columns import LOOKAHEAD
from anylane.worlds.wheeled.estimate import LABELS, SCALES, Labels


def convert(seen: Tensor, given: Labels, wanted: Labels) -> Tensor:
    """In units of `SCALES`. What is missing is worked out as if the lane were an arc."""
    if given == wanted:
        return seen
    if given != "both":
        labels = seen * seen.new_tensor(SCALES[LABELS[given]])
        offset, angle, rest = labels[:, :1], labels[:, 1:2], labels[:, 2:]
        is_bend = given == "curvature"
        ahead = (_points(offset, angle, rest), rest) if is_bend else (rest, _curvature(offset, angle, rest[:, :1]))
        seen = torch.cat([offset, angle, *ahead], dim=1) / seen.new_tensor(SCALES)
    return seen[:, LABELS[wanted]]


def _points(offset: Tensor, angle: Tensor, curvature: Tensor) -> Tensor:
    along = curvature.new_tensor(LOOKAHEAD)
    half_turn = curvature * along / 2
    size = half_turn.abs().clamp(min=1e-4)
    return -offset * angle.cos() - along * size.sin() / size * (angle + half_turn).sin()


def _curvature(offset: Tensor, angle: Tensor, nearest: Tensor) -> Tensor:
    """The chord to the nearest point is about as long as its arc, and points half of the arc's turn off the lane."""
    half_turn = (-(nearest + offset * angle.cos()) / LOOKAHEAD[0]).clamp(-1, 1).asin() - angle
    return 2 * half_turn / LOOKAHEAD[0]
