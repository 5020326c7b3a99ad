"""From the failures that are near to a randomization file that trains past them."""

from collections.abc import Iterable

import yaml

from anylane.randomization.distributions import Distribution
from anylane.randomization.settings import Randomization
from anylane.sweeps.ruler import Ruler
from anylane.sweeps.search import Sweep

# Failures further out are mostly of scenes that nobody could drive, and training on those costs skill elsewhere.
WEAK_HEADROOM = 0.25
_OVERSHOOT = 0.1  # widths of the usual range


def is_weak(sweep: Sweep) -> bool:
    return sweep.headroom is not None and sweep.headroom < WEAK_HEADROOM


def widen(sweeps: Iterable[Sweep], trained: Randomization) -> dict[str, Distribution]:
    declared = {parameter.name: parameter for parameter in trained.parameters}
    ranges: dict[str, Distribution] = {}
    for sweep in filter(is_weak, sweeps):
        assert sweep.headroom is not None
        parameter = declared[sweep.parameter]
        before = trained.distribution(parameter)
        start = ranges.get(parameter.name, parameter.default if before.is_fixed else before)
        wider = start.reaching(Ruler(parameter, sweep.side).value(sweep.headroom + _OVERSHOOT))
        # It trained on that value already, and needs more of it.
        ranges[parameter.name] = (
            wider.model_copy(update={"chance": min(2 * wider.chance, 1)}) if wider == before else wider
        )
        for name in parameter.needs:
            if trained.distribution(declared[name]).is_fixed:
                ranges.setdefault(name, declared[name].default)
    return ranges


def randomization_file(ranges: dict[str, Distribution]) -> str:
    heading = "Ranges that reach past this driver's nearest failures" if ranges else "No range needs widening"
    lines = [
        f"{name}: {yaml.safe_dump(distribution.written(), default_flow_style=True, sort_keys=False, width=200)}"
        for name, distribution in ranges.items()
    ]
    return f"# {heading}. For `anylane train --randomization`.\n" + ("".join(lines) or "{}\n")
