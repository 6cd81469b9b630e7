"""The curves that figures draw, in percent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from posebench_cli.arrays import Floats
from posebench_cli.results.quantities import Quantity
from posebench_cli.settings import Settings


@dataclass(frozen=True, eq=False, kw_only=True)
class Curves:
    """Accuracy against threshold. Thresholds are in the error's own unit."""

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
    floor_deg: float
    """The tightest threshold that the reference supports; 0 if that is unknown."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PrecisionCurves:
    """Precision against recall. The area under each is the table's AP."""

    threshold: str
    """Within which a pose is right, as in `10 px`."""
    recall_percent: Floats
    percent: Mapping[str, Floats]
    """By label, for the methods that have confidences."""


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupCurves:
    """All the curves of one group."""

    title: str
    settings: Settings
    of_pairs: PairCurves | None
    of_images: Sequence[Curves]
    of_confidences: PrecisionCurves | None
