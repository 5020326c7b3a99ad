"""The log of a drive, and its figures as in table 13 of Béres (2021)."""

from __future__ import annotations

import csv
import statistics
from typing import Any, TextIO

from .senses import Frame, Senses
from .supervisor import Supervisor

_TILE = 0.61  # m
_COLUMNS = ("time_s", "event", "left", "right", "latency_ms", "offset_m", "angle_rad", "distance_m")


class Logbook:
    """A row for each frame that was driven by, and for each change of state."""

    def __init__(self, file: TextIO, senses: Senses, radius: float, now: float) -> None:
        self._rows, self._senses, self._radius = csv.DictWriter(file, _COLUMNS), senses, radius
        self._rows.writeheader()
        self._opened = self._before = now
        self._seconds = self._distance = self._angle = 0.0
        self._starts = self._pauses = 0
        self._latencies: list[float] = []
        self._processing: list[float] = []
        self._status, self._was_going, self._frame = "", False, Frame()

    def add(
        self, supervisor: Supervisor, duties: tuple[float, float], frame: Frame, lane: list[float], now: float
    ) -> None:
        angle = sum(each.angle for each in self._senses.encoders) / 2
        if self._was_going:  # so that carrying it back to its lane does not count
            self._seconds += now - self._before
            self._distance += (angle - self._angle) * self._radius
        self._starts += supervisor.is_going and not self._was_going
        self._before, self._angle, self._was_going = now, angle, supervisor.is_going
        row: dict[str, Any] = {"time_s": now - self._opened, "left": duties[0], "right": duties[1]}
        if supervisor.status != self._status:
            self._status = supervisor.status
            self._pauses += bool(supervisor.is_going and supervisor.trouble)
            self._write({**row, "event": self._status})
        if frame.jpeg and frame is not self._frame:
            self._frame = frame
            self._latencies.append(1000 * self._senses.age(frame.stamp, now))
            self._processing.append(1000 * (now - frame.heard))
            self._write({**row, "latency_ms": self._latencies[-1], **dict(zip(("offset_m", "angle_rad"), lane))})

    def _write(self, row: dict[str, Any]) -> None:
        row["distance_m"] = self._distance
        self._rows.writerow({name: round(each, 4) if isinstance(each, float) else each for name, each in row.items()})

    def figures(self) -> dict[str, float | None]:
        """Each go after the first is a reset. What could not be measured is None."""
        resets, latencies = max(self._starts - 1, 0), sorted(self._latencies)
        has_encoders = all(each.stamp > 0 for each in self._senses.encoders)
        return {
            "driving_time_s": self._seconds,
            "distance_m": self._distance if has_encoders else None,
            "tiles": self._distance / _TILE if has_encoders else None,
            "resets": resets,
            "time_between_resets_s": self._seconds / resets if resets else None,
            "pauses": self._pauses,
            "frames_per_s": len(latencies) / self._seconds if latencies and self._seconds else None,
            "median_latency_ms": statistics.median(latencies) if latencies else None,
            "p99_latency_ms": latencies[99 * len(latencies) // 100] if latencies else None,
            "median_processing_ms": statistics.median(self._processing) if latencies else None,
        }
