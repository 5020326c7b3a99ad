"""From the failures that are near to a randomization file that trains past them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from anylane.randomization.distributions import Distribution
from anylane.randomization.settings import Randomization, overlay_text
from anylane.sweeps.ruler import Ruler
from anylane.sweeps.search import Sweep

# Failures further out are mostly of scenes that nobody could drive, and training on those costs skill elsewhere.
WEAK_HEADROOM = 0.25
_OVERSHOOT = 0.1  # widths of the usual range


def is_weak(sweep: Sweep) -> bool:
    return sweep.headroom is not None and sweep.headroom < WEAK_HEADROOM


@dataclass
class Widening:
    ranges: dict[str, Distribution] = field(default_factory=dict)
    full_strength: bool = False
    covered: list[str] = field(default_factory=list)
    """Weak parameters that training already drew as widely and as often as it can."""

    def __bool__(self) -> bool:
        return bool(self.ranges) or self.full_strength

    def as_yaml(self) -> str:
        heading = "Lay this over the training ranges with --randomization." if self else "No range needs widening."
        notes = [f"{name} fails inside its training range; train longer, or a larger network." for name in self.covered]
        return overlay_text([heading, *notes], ({"strength": 1} if self.full_strength else {}) | self.ranges)


def widen(sweeps: Iterable[Sweep], trained: Randomization) -> Widening:
    declared, result = {parameter.name: parameter for parameter in trained.parameters}, Widening()
    ranges = result.ranges
    for sweep in filter(is_weak, sweeps):
        assert sweep.headroom is not None
        parameter = declared[sweep.parameter]
        before = trained.distribution(parameter)
        start = ranges.get(parameter.name, parameter.default if before.is_fixed else before)
        wider = start.reaching(Ruler(parameter, sweep.side).value(sweep.headroom + _OVERSHOOT))
        is_narrowed = trained.strength < 1 and parameter.group != "start"
        result.full_strength |= is_narrowed
        if wider != before:
            ranges[parameter.name] = wider
        elif wider.chance < 1:  # it trained on that value already, and needs more of it
            ranges[parameter.name] = wider.model_copy(update={"chance": min(2 * wider.chance, 1)})
        elif not is_narrowed and parameter.name not in result.covered:
            result.covered.append(parameter.name)
        for name in parameter.needs:
            if trained.distribution(declared[name]).is_fixed:
                ranges.setdefault(name, declared[name].default)
    return result
