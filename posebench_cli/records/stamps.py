"""Timestamps as a file writes them, and what their size and spacing say about their unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posebench_cli.arrays import Floats, median

UNITS = {1.0: "seconds", 1e3: "milliseconds", 1e6: "microseconds", 1e9: "nanoseconds"}
"""The name of each unit, by the number of its stamps in a second."""

_UNIX_TIMES_S = (0.9e9, 4.2e9)
"""From 1998 to 2103."""
_POSSIBLE_STEPS_S = (1e-4, 1000)
_USUAL_STEPS_S = (0.0015, 10)
"""From an inertial sensor's rate to sparse keyframes. A step of 1 is no millisecond."""


@dataclass(frozen=True, eq=False)
class Stamps:
    values: Floats
    """(n,), finite."""
    stated_per_s: float | None = None
    """The unit, if it is known."""

    @cached_property
    def units(self) -> tuple[float, ...]:
        """The units that the stamps may be in, as stamps a second, with the likeliest first."""
        if self.stated_per_s:
            return (self.stated_per_s,)
        possible = list(filter(self.has_possible_step, UNITS))
        as_dates = [per_s for per_s in possible if self._is_unix_time(per_s)]
        if as_dates:
            return (as_dates[0],)
        if not possible:
            return (1.0,)
        return tuple(sorted(possible, key=lambda per_s: not self.has_usual_step(per_s)))

    @property
    def are_dates(self) -> bool:
        return self._is_unix_time(self.units[0])

    def has_possible_step(self, per_s: float) -> bool:
        return self._steps_within(_POSSIBLE_STEPS_S, per_s)

    def has_usual_step(self, per_s: float) -> bool:
        return self._steps_within(_USUAL_STEPS_S, per_s)

    @cached_property
    def _step(self) -> float | None:
        steps = np.diff(np.unique(self.values))
        return float(median(steps)) if len(steps) else None

    def _steps_within(self, bounds_s: tuple[float, float], per_s: float) -> bool:
        """A single stamp has no step, and so fits every unit."""
        return self._step is None or bounds_s[0] <= self._step / per_s <= bounds_s[1]

    def _is_unix_time(self, per_s: float) -> bool:
        if not len(self.values):
            return False
        return _UNIX_TIMES_S[0] < float(median(self.values)) / per_s < _UNIX_TIMES_S[1]
