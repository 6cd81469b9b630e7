"""Errors relative to how well each image's reference pose is known."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from posebench_cli.arrays import Bools, Floats
from posebench_cli.errors.table import Table
from posebench_cli.findings import Code, Finding, counted
from posebench_cli.metrics import pose, reprojection
from posebench_cli.metrics.floor_kinds import (
    BUNDLE,
    BUNDLE_STATUS,
    FIXED_MAP,
    LEVEL,
    PAIR_FLOOR,
    SUBSAMPLE_COLUMNS,
    Floor,
    reasons_for_no_floor,
)
from posebench_cli.metrics.metric import ACCURACY, Family, Metric
from posebench_cli.settings import Settings, spell_threshold
from posebench_cli.stats.statistic import SHARE

MULTIPLES = (1, 3, 10)
_FLOOR = "An image's floor is the pixel error that a perfect localiser could still score by chance."
BUNDLE_NOTE = f"The floor metrics use the {BUNDLE.title}, which is for {BUNDLE.case}."
WHY_LEFT_OUT = "_why_no_bundle_floor"
MODEL = "_model"


def metrics(settings: Settings) -> list[Metric]:
    if not settings.uncertainty:
        return []
    error = reprojection.error_column(settings)
    share = partial(Metric, unit=ACCURACY, statistic=SHARE)
    return [
        *(
            share(
                name=f"reproj@{multiple}x",
                title=f"{multiple} x floor",
                explanation=f"The share of images whose pixel error is under their own "
                f"floor times {multiple}. {_FLOOR}",
                better="higher",
                score=partial(_in_floors, error, multiple),
                errors=(error,),
                panel="floor",
            )
            for multiple in MULTIPLES
        ),
        *(
            share(
                name=f"pose@sub{percent}",
                title=f"Within {percent} % refits",
                explanation="The share of images whose pose errors are under the change that "
                f"refitting the reference pose on {percent} % of its observations makes.",
                better="higher",
                score=partial(_within_refits, columns),
                errors=pose.ERRORS,
                panel="subsample",
            )
            for percent, columns in SUBSAMPLE_COLUMNS.items()
        ),
        *(
            share(
                name=f"undecided@{spell_threshold(pixels)}",
                title=f"Undecided at {spell_threshold(pixels)} px",
                explanation=f"The share of images whose pixel error is so near {pixels:g} px, "
                "within their floor, that the reference cannot say on which side it lies.",
                better="neither",
                score=partial(_margin_in_floors, error, pixels),
                errors=(error,),
                panel="undecided",
            )
            for pixels in settings.thresholds
        ),
    ]


def judging(table: Table) -> Floor:
    """The floor that a run's table is judged against. It has the bundle's only where that is it."""
    return BUNDLE if BUNDLE_STATUS in table else FIXED_MAP


def floors_px(table: Table) -> Floats:
    return table.numbers(judging(table).pixels)


def notes(table: Table, settings: Settings) -> list[str]:
    lines = []
    statuses = table.texts("floor_status")
    if judging(table) is BUNDLE:
        statuses = table.texts(BUNDLE_STATUS)
        if quantiles_px(table):
            lines.append(BUNDLE_NOTE)
    if reasons := reasons_for_no_floor(statuses):
        lines.append(f"The floor metrics leave out images without a floor: {reasons}.")
    return lines


def quantiles_px(table: Table) -> tuple[float, ...]:
    """The median and the 95th percentile of the images' floors, if any are known."""
    known = _known(floors_px(table))
    return tuple(np.quantile(known, [0.5, LEVEL]).tolist()) if len(known) else ()


def pair_floor_deg(table: Table) -> float:
    """The tightest pair threshold that every scene supports; 0 if none is known."""
    return float(_known(table.numbers(PAIR_FLOOR)).max(initial=0))


def remarks(table: Table, settings: Settings) -> list[str]:
    quantiles = quantiles_px(table)
    if not quantiles:
        return []
    typical, most = map(_rounded, quantiles)
    floor = judging(table)
    remark = f"The {floor.title} is {typical} px at the median, and under {most} px for 95 %."
    if floor is FIXED_MAP:
        remark += f" It holds only for {floor.case}."
    return [remark]


def warnings(table: Table, settings: Settings) -> list[Finding]:
    """Of a bundle floor that is left out, and of the thresholds that lie below the floor."""
    if not settings.uncertainty:
        return []
    why_by_model = {}
    if MODEL in table:
        why_by_model = dict(zip(table[MODEL], table[WHY_LEFT_OUT], strict=True))
    found = [left_out(why, model) for model, why in why_by_model.items() if why]
    below = [
        *_pixel_thresholds_below(table, settings),
        *_pose_thresholds_below(table, settings),
        *_pair_thresholds_below(table, settings),
    ]
    if below:
        message = (
            f"a threshold below the {judging(table).title} measures the reference as well as the "
            f"method: {'; '.join(below)}"
        )
        found.append(Finding(Code.BELOW_FLOOR, message))
    return found


def left_out(why: str, file: str) -> Finding:
    """The warning that a model gets no bundle floor at all."""
    details = why[0].upper() + why[1:].removesuffix(".")
    return Finding(Code.NO_BUNDLE_FLOOR, f"the {BUNDLE.title} is left out", file, details=details)


def _pixel_thresholds_below(table: Table, settings: Settings) -> list[str]:
    if not table.has_values(reprojection.error_column(settings)):
        return []
    known = _known(floors_px(table))
    is_below = {f"{spell_threshold(px)} px": px < known for px in settings.thresholds}
    return _for_many_images(is_below)


def _pose_thresholds_below(table: Table, settings: Settings) -> list[str]:
    if not table.has_values("rotation_error_deg"):
        return []
    floor = judging(table)
    positions = _known(table.numbers(floor.position))
    rotations_deg = _known(table.numbers(floor.rotation_deg))
    is_below = {
        f"pose@{spell_threshold(position, degrees)}": (position < positions)
        | (degrees < rotations_deg)
        for position, degrees in settings.pose_thresholds
    }
    return _for_many_images(is_below)


def _pair_thresholds_below(table: Table, settings: Settings) -> list[str]:
    if not settings.pairs:
        return []
    floor_deg = pair_floor_deg(table)
    below = [spell_threshold(each) for each in settings.pair_thresholds if each < floor_deg]
    if not below:
        return []
    return [f"pairs at {', '.join(below)} deg, whose floor is {_rounded(floor_deg)} deg"]


def _for_many_images(is_below: Mapping[str, Bools]) -> list[str]:
    """Describe each threshold that more than 5 % of the images with a floor do not support."""
    return [
        f"{threshold} for {below.sum():,} of {counted(len(below), 'image')}"
        for threshold, below in is_below.items()
        if len(below) and np.mean(~below) < LEVEL
    ]


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _rounded(value: float) -> str:
    """Two significant digits, without an exponent for the hundreds."""
    return f"{float(f'{value:.2g}'):g}"


def _in_floors(error: str, multiple: int, table: Table) -> Floats:
    return table.numbers(error) / (multiple * floors_px(table))


def _within_refits(columns: list[str], table: Table) -> Floats:
    position_limits, rotation_limits_deg = (table.numbers(name) for name in columns)
    return pose.within(position_limits, rotation_limits_deg, table)


def _margin_in_floors(error: str, threshold_px: float, table: Table) -> Floats:
    return np.abs(table.numbers(error) - threshold_px) / floors_px(table)


FAMILY = Family(metrics=metrics, notes=notes, remarks=remarks)
