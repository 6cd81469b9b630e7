"""The curves that figures draw, in percent."""

from collections.abc import Mapping
from dataclasses import dataclass

from posebench_cli.arrays import Floats
from posebench_cli.results.quantities import Quantity


@dataclass(frozen=True, eq=False, kw_only=True)
class Curves:
    """Accuracy against threshold in one group. Thresholds are in the error's own unit."""

    quantity: Quantity
    thresholds: Floats
    percent: Mapping[str, Floats]
    """By label, for the methods that have this error."""
    band_thresholds: Floats
    bands: Mapping[str, Floats]
    """(2, band thresholds), by label: the ends of the interval that the table would give."""
    floors_px: tuple[float, ...] = ()
    """The median and the 95th percentile of the reference's floors."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PairCurves:
    degrees: Floats
    percent: Mapping[str, Floats]


@dataclass(frozen=True, eq=False, kw_only=True)
class PrecisionCurves:
    """Precision against recall in one group. The area under each is the table's AP."""

    threshold: str
    """Within which a pose is right, as in `10 px`."""
    recall_percent: Floats
    percent: Mapping[str, Floats]
    """By label, for the methods that have confidences."""
