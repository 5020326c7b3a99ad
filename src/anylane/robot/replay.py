"""`anylane.replay`: a driver on recorded footage, and whether its training covers what it sees there."""

import heapq
import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anylane.common.compiled import Array, Record
from anylane.common.devices import one_thread
from anylane.common.errors import UserError
from anylane.common.files import write_atomically
from anylane.common.progress import progress_bars
from anylane.common.resize import area_resize
from anylane.common.spreadsheet import csv_text
from anylane.datasets.recordings import read_timed, recordings
from anylane.driver.file import DriverFile
from anylane.onboard.folders import check_new, new_folder, user_path
from anylane.onboard.model import is_sound
from anylane.reports.lanes import FILM_SIZE, camera_of, estimate_lanes, straight_lane
from anylane.reports.media import encode_video
from anylane.reports.overlay import draw_estimate
from anylane.reports.replay_page import replay_page
from anylane.robot.coverage import Coverage, Verdict
from anylane.robot.response import NOMINAL
from anylane.runs.calibration import read_calibration
from anylane.runs.folder import Run
from anylane.worlds.wheeled.drive import duties_to_steering

_CHUNK, _WORST = 64, 12
_BARE = "A bare driver file does not say what it trained on. Give its run to learn whether this is covered."
_STILLS_RATE = 4  # in the video
_WHEEL_SPEED = 0.5 * NOMINAL["motor_speed"]  # for each unit of duty, at the usual speed scale


@dataclass(frozen=True)
class Replay:
    folder: Path
    frames: list[dict[str, Any]]
    """The rows of `frames.csv`."""
    unfamiliar_share: float | None
    """None for a bare driver file, which does not say what it trained on."""
    finding: str
    randomization_file: Path | None
    """Written only where the footage is not covered."""

    @property
    def report_file(self) -> Path:
        return self.folder / "report.html"


class _Shot(NamedTuple):
    source: str
    number: int
    time: float | None
    frame: Array


def replay(
    run: str | os.PathLike[str],
    source: str | os.PathLike[str],
    *,
    rate: float | None = None,
    calibration: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Replay:
    """`source` is a picture, a video, a ROS 1 bag, an MCAP file, or a folder of them.

    Pictures are separate moments, unless `rate` says how many of them make a second. `calibration` is only for drawing.
    """
    (file := DriverFile(run)).check_for_robot()
    if rate is not None and not 1 <= rate <= 240:
        raise UserError(f"the rate must be from 1 to 240 frames a second, not {rate}")
    check_new(out)
    damaged: list[int] = []
    shots = _shots(user_path(source), rate, damaged)
    first, camera = (
        list(itertools.islice(shots, _CHUNK)),
        camera_of(read_calibration(calibration) if calibration else None),
    )
    with one_thread(), progress_bars(progress) as bars:
        coverage = Coverage(found) if (found := Run.find(run)) else None
        watcher = _Watcher(file, coverage, camera)
        shown = bars.track(itertools.chain(first, shots), description="Replaying")
        video = encode_video(watcher.watch(shown), _video_rate(first))
        folder = new_folder(out, "replay")
        share, finding, ranges, match = coverage.judge(watcher.rows, folder) if coverage else Verdict(None, _BARE)
    if damaged:
        finding += f" {len(damaged):,} damaged frame(s) were left out."
    result = Replay(folder, watcher.rows, share, finding, ranges)
    write_atomically(result.folder / "replay.mp4", video)
    write_atomically(result.folder / "frames.csv", csv_text(result.frames[0], map(dict.values, result.frames)))
    worst = [(result.frames[place], picture) for _, place, picture in sorted(watcher.worst, reverse=True)]
    usual = coverage.familiarity.usual_scores if coverage else None
    page = replay_page(result.finding, result.frames, worst, usual, match, "wheel_speeds" in file.shapes)
    write_atomically(result.report_file, page)
    return result


def _shots(source: Path, rate: float | None, damaged: list[int]) -> Iterator[_Shot]:
    pictures = itertools.count()
    for file in recordings(source):
        name, start = file.relative_to(source).as_posix() if source.is_dir() else file.name, None
        for number, (time, frame) in enumerate(read_timed(file)):
            start = time if start is None else start
            if frame is None:
                damaged.append(number)
            elif time is None or start is None:
                yield _Shot(name, number, rate and next(pictures) / rate, frame)
            else:
                yield _Shot(name, number, time - start, frame)


def _video_rate(shots: list[_Shot]) -> int:
    gaps = np.diff([shot.time for shot in shots if shot.time is not None])
    return int(np.clip(round(1 / gaps[gaps > 0].mean()), 1, 240)) if (gaps > 0).any() else _STILLS_RATE


class _Watcher:
    """Takes the frames a few at a time, so that hours of them fit in memory."""

    def __init__(self, file: DriverFile, coverage: Coverage | None, camera: Record) -> None:
        self._file, self._coverage, self._camera = file, coverage, camera
        self.rows: list[dict[str, Any]] = []
        self.worst: list[tuple[float, int, Array]] = []

    def watch(self, shots: Iterable[_Shot]) -> Iterator[Array]:
        """Yields the frames of the video."""
        for chunk in itertools.batched(map(self._drive, shots), _CHUNK):
            rows, (smalls, larges, outputs) = self.rows[-len(chunk) :], zip(*chunk, strict=True)
            lanes = [straight_lane(*each["lane"]) if "lane" in each else None for each in outputs]
            if self._coverage:
                lanes = list(estimate_lanes(self._coverage.driver.encoder, np.stack(smalls)))
                for row, more in zip(rows, self._coverage.see(smalls), strict=True):
                    row |= more
            for place, row, large, lane, output in zip(
                itertools.count(len(self.rows) - len(chunk)), rows, larges, lanes, outputs
            ):
                yield (picture := draw_estimate(large, lane, self._camera, output["action"]))
                if "unfamiliarity" in row:
                    self.worst.append((row["unfamiliarity"], place, picture))
            self.worst = heapq.nlargest(_WORST, self.worst)

    def _drive(self, shot: _Shot) -> tuple[Array, Array, dict[str, Array]]:
        file, before = self._file, self.rows[-1] if self.rows else None
        dt, wheels = None, (0.0, 0.0)
        if before and shot.time and before["time_s"] is not None and shot.time >= before["time_s"]:
            dt, wheels = shot.time - before["time_s"], (_WHEEL_SPEED * before["left"], _WHEEL_SPEED * before["right"])
        else:
            file.reset()
        assert file.frame_size
        outputs = file(small := area_resize(shot.frame, file.frame_size), dt, wheels)
        if not is_sound(outputs):
            raise UserError(f"{file.path} gives no two finite duties for frame {shot.number} of {shot.source}")
        left, right = outputs["action"].tolist()
        row = {"source": shot.source, "frame": shot.number, "time_s": shot.time, "left": left, "right": right}
        lane = dict(zip(("offset_m", "angle_rad"), outputs["lane"].tolist(), strict=True)) if "lane" in outputs else {}
        self.rows.append(row | {"steering": duties_to_steering(left, right)} | lane)
        return small, area_resize(shot.frame, FILM_SIZE), outputs
