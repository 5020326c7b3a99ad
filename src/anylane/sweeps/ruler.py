"""One scale for all parameters, so that a failure in metres can be ranked against one in seconds."""

import math

from anylane.randomization.parameters import Parameter

DOWN, UP = -1, 1
_RUNGS = (0, 0.3, 1)  # headrooms that are tried on the way to the limit
_STAND_IN_WIDTH = 0.1  # of the limits, for a parameter that does not usually vary
_LOG_FLOOR = 0.01  # of the usual range's low end; a logarithmic scale cannot reach a limit of 0


class Ruler:
    """Measures from one end of a parameter's usual range, which is its default range with its nominal value.

    Headroom is the distance beyond that end in widths of the range: 0 at the end, and negative inside.
    """

    def __init__(self, parameter: Parameter, side: int, highest: float = math.inf) -> None:
        self.parameter, self.side = parameter, side
        ends = (*parameter.span(parameter.default), parameter.nominal)
        self.usual = low, high = min(ends), max(ends)
        self.is_log = parameter.default.kind == "log_uniform" and low > 0
        self._bounds = (
            max(parameter.limits[0], _LOG_FLOOR * low) if self.is_log else parameter.limits[0],
            min(parameter.limits[1], highest),
        )
        near, far = (low, high)[::side]
        self._end, self._width = self._straighten(far), self._straighten(far) - self._straighten(near)
        self._width = self._width or side * _STAND_IN_WIDTH * (self._bounds[1] - self._bounds[0])

    def headroom(self, value: float) -> float:
        return (self._straighten(value) - self._end) / self._width

    def value(self, headroom: float) -> float:
        """To three digits, as one would type it, and within the limits."""
        straight = self._end + headroom * self._width
        value = float(f"{math.exp(straight) if self.is_log else round(straight, 9):.3g}")
        return min(max(value, self._bounds[0]), self._bounds[1])

    def between(self, first: float, second: float) -> float:
        """Halfway, or less where they lie far out, since near failures matter more."""
        return self.value(math.sinh((math.asinh(self.headroom(first)) + math.asinh(self.headroom(second))) / 2))

    def ladder(self) -> list[float]:
        """Values from the nominal one out to the limit. It is empty where the nominal value is the limit."""
        start, limit = self.headroom(self.parameter.nominal), self._bounds[self.side == UP]
        halfway = [start / 2] * (start < -0.4)
        rungs = [rung for rung in (*halfway, *_RUNGS) if start + 0.05 < rung < self.headroom(limit) - 0.05]
        return [*map(self.value, rungs), *[float(limit)] * (limit != self.parameter.nominal)]

    def _straighten(self, value: float) -> float:
        return math.log(value) if self.is_log else value
