"""`anylane.identify`: a robot's dynamics from its logs, and ranges that are centred on it."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from anylane.common.documents import listed
from anylane.common.errors import UserError
from anylane.common.files import files_under, write_atomically
from anylane.onboard.folders import new_folder, user_path
from anylane.onboard.wheels import Kinematics
from anylane.randomization.distributions import Distribution, choice, normal, uniform
from anylane.randomization.settings import overlay_text
from anylane.reports.html import render
from anylane.robot.dynamics_plots import over_duty, over_time
from anylane.robot.fitting import UNKNOWNS, Estimate, fit, speed_error
from anylane.robot.logs import read_log
from anylane.robot.response import NOMINAL
from anylane.worlds.wheeled.parameters import DYNAMICS

COLUMNS = ("", "Fitted", "95% interval", "Nominal")
_DECLARED = {each.name: each for each in DYNAMICS}
# How far batteries and floors move a value from one day to the next: a share of it, and at least
_DRIFT = {
    "motor_speed": (0.15, 0),
    "dead_band": (0.3, 0.03),
    "motor_delay": (0.3, 0.04),
    "motor_time_constant": (0.3, 0.03),
    "wheel_distance": (0.2, 0),
}
_USUAL_LOAD = 0.3  # a duty beyond the dead band, at half speed


@dataclass(frozen=True)
class Identification:
    folder: Path
    estimates: dict[str, Estimate]
    """Of the bare robot, without its gain and trim."""
    error_m_s: float
    nominal_error_m_s: float
    """Of the wheels' speeds, as the root of the mean square."""
    drive_flags: dict[str, float]
    """With which `drive` makes this the robot that the ranges describe."""

    @property
    def randomization_file(self) -> Path:
        return self.folder / "randomization.yaml"

    @property
    def report_file(self) -> Path:
        return self.folder / "report.html"

    @property
    def drive_words(self) -> str:
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in self.drive_flags.items())

    @property
    def rows(self) -> list[list[str]]:
        return [_row(name, each) for name, each in self.estimates.items()]

    @property
    def finding(self) -> str:
        fitted, nominal = 100 * self.error_m_s, 100 * self.nominal_error_m_s
        return f"The fitted model is {fitted:.1f} cm/s off the wheels' speeds, and the nominal one {nominal:.1f}."

    @property
    def caveats(self) -> list[str]:
        open_ones = (UNKNOWNS[name] for name, each in self.estimates.items() if not each.is_determined)
        return [
            *(f"{each.words}: the log cannot determine it; {each.remedy}." for each in open_ones),
            "Encoders show neither wheel slip nor the camera's latency, so those keep their usual ranges.",
        ]


def identify(
    bags: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    gain: float | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Identification:
    """`bags` are of one robot. `gain` is what `drive` will apply: by default what it did when recording, or else 1."""
    files = [file for each in listed(bags) for file in _logs_at(user_path(each))]
    if not files:
        raise UserError("name at least one bag, or a folder that holds one")
    logs = [read_log(file) for file in dict.fromkeys(files)]
    if gain is None and len(gains := {log.kinematics.gain for log in logs if log.kinematics != Kinematics()}) > 1:
        raise UserError(f"the bags were recorded at the gains {sorted(gains)}; give the one to drive with as --gain")
    known = max((log.kinematics for log in logs), key=lambda each: each != Kinematics())
    kinematics = known._replace(gain=known.gain if gain is None else gain).checked()
    estimates = fit(logs)
    values = {name: each.value for name, each in estimates.items()}

    flags = {"gain": kinematics.gain, "radius": round(kinematics.radius, 4)}
    if estimates["trim"].is_determined:  # the trim acts on the whole duty, and the imbalance on what passes the band
        flags["trim"] = round(-kinematics.gain * values["trim"] * _USUAL_LOAD / (_USUAL_LOAD + values["dead_band"]), 3)
    if estimates["wheel_distance"].is_determined:
        flags["wheel_distance"] = round(values["wheel_distance"], 3)
    errors = speed_error(values, logs), speed_error({}, logs)
    result = Identification(new_folder(out, "identify"), estimates, *errors, flags)

    notes = [f"This robot as `drive` runs it at a gain of {kinematics.gain:g}.", "`drive` corrects the trim."]
    write_atomically(result.randomization_file, ranges := overlay_text(notes, centred(estimates, kinematics.gain)))
    figures = {name: each._asdict() for name, each in estimates.items()}
    more = {"error_m_s": errors[0], "nominal_error_m_s": errors[1], "drive_flags": flags}
    write_atomically(result.folder / "identify.json", json.dumps({"estimates": figures, **more}, indent=1))
    plots = {"times": [(log.name, over_time(values, log)) for log in logs], "duties": over_duty(values, logs)}
    page = render("identify.html", title="Your robot", result=result, columns=COLUMNS, ranges=ranges, **plots)
    write_atomically(result.report_file, page)
    return result


def centred(estimates: dict[str, Estimate], gain: float) -> dict[str, Distribution]:
    """The robot as a driver meets it, behind `drive`: with the gain in its motors, and with its imbalance cancelled.

    What is undetermined keeps its usual range.
    """
    band = min(estimates["dead_band"].value, 0.8 * gain)
    factors = {"motor_speed": (gain - band) / (1 - band), "dead_band": 1 / gain}
    ends = {}
    for name, (share, least) in _DRIFT.items():
        if (estimate := estimates[name]).is_determined:
            reach = math.hypot(estimate.margin, max(share * estimate.value, least))
            ends[name] = factors.get(name, 1) * (estimate.value + np.array([-reach, reach]))
    if "wheel_distance" in ends:
        strength = min(_DECLARED["wheel_distance"].limits[1] / ends["wheel_distance"][1], 1)
        ends |= {"wheel_distance": strength * ends["wheel_distance"], "turning_strength": np.full(2, strength)}
    ends |= {f"right_{name}": each for name, each in ends.items() if name.startswith("motor_")}
    limited = {name: each.clip(*_DECLARED[name].limits).round(3).tolist() for name, each in ends.items()}
    ranges = {name: uniform(low, high) if low < high else choice(low) for name, (low, high) in limited.items()}
    return ranges | {"symmetric_motors": _DECLARED["symmetric_motors"].default, "trim": normal(0, 0.03)}


def _row(name: str, estimate: Estimate) -> list[str]:
    unit, (value, margin, is_determined) = _DECLARED[name].unit if name in _DECLARED else "", estimate
    low, high = np.clip([value - margin, value + margin], *UNKNOWNS[name].limits)
    words = UNKNOWNS[name].words + f" ({unit})" * bool(unit)
    fitted = [f"{value:.3f}", f"{low:.3f} to {high:.3f}"] if is_determined else ["undetermined", ""]
    return [words, *fitted, f"{NOMINAL.get(name, 0):.3f}"]


def _logs_at(path: Path) -> list[Path]:
    return [file for name, file in files_under(path) if not name or file.suffix.lower() in (".bag", ".mcap")]
