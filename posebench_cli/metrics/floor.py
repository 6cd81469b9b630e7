"""Errors relative to how well each image's reference pose is known."""

from functools import partial

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import pose, reprojection
from posebench_cli.metrics.metric import ACCURACY, Columns, Family, Metric, column
from posebench_cli.records import digest
from posebench_cli.running import Runner
from posebench_cli.settings import Settings, spell_threshold
from posebench_cli.stats.statistic import SHARE
from posebench_cli.uncertainty import floors

MULTIPLES = (1, 3, 10)
_FLOOR = "An image's floor is the pixel error that a perfect localiser could still score by chance."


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
            for percent, columns in floors.SUBSAMPLE_COLUMNS.items()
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


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    if not settings.uncertainty:
        return []
    table, _ = floors.measure(
        scene.reference, scene.queries.images, settings, subsamples=True, runner=runner
    )
    noise = digest.of_rounded(table.pop("noise_px").to_numpy(float))
    table = table.drop(columns="num_inliers").rename(columns={"status": "floor_status"})
    columns = {str(name): values.to_numpy() for name, values in table.items()}
    return [columns | {"_fingerprint_of_noise": noise}] * len(scene.runs)


def notes(table: pd.DataFrame, settings: Settings) -> list[str]:
    reasons = floors.reasons_for_no_floor(table.get("floor_status", ()))
    return [f"The floor metrics leave out images without a floor: {reasons}."] if reasons else []


def quantiles_px(table: pd.DataFrame) -> tuple[float, ...]:
    """The median and the 95th percentile of the images' floors, if any are known."""
    known = column("floor_px", table)
    known = known[~np.isnan(known)]
    return tuple(np.quantile(known, [0.5, 0.95]).tolist()) if len(known) else ()


def remarks(table: pd.DataFrame, settings: Settings) -> list[str]:
    quantiles = quantiles_px(table)
    if not quantiles:
        return []
    rounded = [float(f"{pixels:.2g}") for pixels in quantiles]
    typical, most = (f"{pixels:g}" for pixels in rounded)
    return [f"The reference's floor is {typical} px at the median, and under {most} px for 95 %."]


def _in_floors(error: str, multiple: int, table: pd.DataFrame) -> Floats:
    return column(error, table) / (multiple * column("floor_px", table))


def _within_refits(columns: list[str], table: pd.DataFrame) -> Floats:
    position_limits, rotation_limits_deg = (column(name, table) for name in columns)
    return pose.within(position_limits, rotation_limits_deg, table)


def _margin_in_floors(error: str, threshold_px: float, table: pd.DataFrame) -> Floats:
    return np.abs(column(error, table) - threshold_px) / column("floor_px", table)


FAMILY = Family(metrics=metrics, measure=measure, notes=notes, remarks=remarks)
