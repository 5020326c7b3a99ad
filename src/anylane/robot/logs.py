"""A robot's commands and wheel travel, from a bag, on one even clock."""

import json
import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.datasets.bags import open_log
from anylane.datasets.recordings import reading
from anylane.onboard import topics
from anylane.onboard.wheels import TICKS_PER_TURN, Kinematics
from anylane.robot.response import STEP

WINDOW = 10  # steps over which a speed is measured; one tick is then 1.5 cm/s
LEAST_DUTY = 0.01  # below it, a Duckiebot gives its motor no power
_MOST_GAP, _FASTEST = 0.2, 5.0  # s between an encoder's messages; m/s, beyond which a count has jumped
_SETTLING, _AFTERMATH = 0.8, 0.8  # s
_LONGEST = 4 * 3600  # s


class Log(NamedTuple):
    name: str
    duties: Array
    """Left and right, over each `STEP`."""
    speeds: Array
    """Of the wheels in m/s, over each `WINDOW`. They have no sign, since encoders only guess it."""
    is_used: Array
    """For each window: whether the commands are known, the encoders were heard, and the robot was being driven."""
    kinematics: Kinematics


def read_log(file: Path) -> Log:
    wanted, kinematics = (topics.WHEELS, topics.EXECUTED, *topics.TICKS, topics.SETTINGS), Kinematics()
    rows: dict[topics.Topic, list[tuple[float, ...]]] = defaultdict(list)
    with reading(file), open_log(file) as bag:
        names = {name: topic for name in bag.kinds for topic in wanted if name.endswith(f"/{topic.name}")}
        if len(robots := {name.removesuffix(topic.name) for name, topic in names.items()}) > 1:
            raise UserError(f"has several robots, {', '.join(sorted(robots))}; keep one")
        for name, heard, message in bag.messages(list(names)):
            if names[name] == topics.SETTINGS:
                kinematics = Kinematics(**json.loads(message.data)).checked()
                continue
            stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
            if names[name] in topics.TICKS:
                rows[names[name]].append((heard, stamp, message.data / (message.resolution or TICKS_PER_TURN)))
            else:
                rows[names[name]].append((heard, stamp, message.vel_left, message.vel_right))
        # The echo of commands has the robot's clock, and knows of the emergency stop.
        commands = rows[topics.EXECUTED] or rows[topics.WHEELS]
        for topic, found in ((topics.WHEELS, commands), *((each, rows[each]) for each in topics.TICKS)):
            if len(found) < 2:
                raise UserError(f"has no {topic.name}; record one with `anylane drive --measure`")
        return _on_grid(file.name, _timed(commands), [_timed(rows[each]) for each in topics.TICKS], kinematics)


def _timed(rows: list[tuple[float, ...]]) -> Array:
    """Each row's time and values. Senders' clocks differ by up to minutes, and messages arrive in bursts.

    So stamps give the spacing, and the promptest arrival gives the offset. Some senders leave stamps out or reuse them.
    """
    table = np.array(rows)
    if not np.isfinite(table).all():
        raise UserError("has commands that are not numbers")
    heard, stamps = table[:, :2].T
    lags = heard - stamps
    is_steady = len(np.unique(stamps)) > 0.9 * len(stamps) and np.ptp(lags) < 10
    times = stamps + lags.min() if is_steady else heard
    return np.column_stack([times, table[:, 2:]])[times.argsort(kind="stable")]


def _on_grid(name: str, commands: Array, encoders: list[Array], kinematics: Kinematics) -> Log:
    start, end = commands[0, 0], min(commands[-1, 0] + _AFTERMATH, *(each[-1, 0] for each in encoders))
    if end - start > _LONGEST:
        raise UserError(f"lasts more than the limit of {_LONGEST // 3600} hours")
    edges = start + STEP * np.arange(max(int((end - start) / STEP) // WINDOW, 0) * WINDOW + 1)
    times, held = np.append(commands[:, 0], commands[-1, 0] + _AFTERMATH), commands[:, 1:].clip(-1, 1)
    integrals = np.vstack([[0, 0], np.cumsum(held * np.diff(times)[:, None], axis=0)])
    duties = np.column_stack([np.diff(np.interp(edges, times, each)) / STEP for each in integrals.T])

    marks, speeds = edges[::WINDOW], []
    # At rest it may be carried about. A recorder also misses a sender's first commands, so the start is in doubt.
    driven = np.where(abs(duties).reshape(-1, 2 * WINDOW).max(axis=1, initial=0) > LEAST_DUTY, marks[1:], -math.inf)
    is_used = marks[1:] - np.maximum.accumulate(driven) < _AFTERMATH
    is_used &= marks[:-1] >= max(start + _SETTLING * held[0].any(), *(each[0, 0] for each in encoders))
    for stamps, turns in (each.T for each in encoders):
        gaps, travel = np.diff(stamps), math.tau * kinematics.radius * abs(np.diff(turns))
        is_broken = (gaps > _MOST_GAP) | (travel > _FASTEST * _MOST_GAP)
        metres, breaks = (np.diff(np.interp(marks, stamps, np.cumsum([0, *each]))) for each in (travel, is_broken))
        speeds.append(metres / (WINDOW * STEP))
        is_used &= breaks == 0
    if not is_used.any() or np.array(speeds)[:, is_used].max() == 0:
        raise UserError("its wheels never turn under a command")
    return Log(name, duties, np.column_stack(speeds), is_used, kinematics)
