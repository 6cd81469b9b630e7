"""The metrics, and their values with intervals for each group."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError
from posebench_cli.pipeline.groups import Groups
from posebench_cli.settings import Settings, spell_threshold
from posebench_cli.stats import intervals
from posebench_cli.stats.replicates import Resampling
from posebench_cli.uncertainty.floors import SUBSAMPLE_COLUMNS

FLOOR_MULTIPLES = (1, 3, 10)
_INTERVALS = {"share": intervals.share, "area": intervals.area, "median": intervals.median}


@dataclass(frozen=True)
class Metric:
    name: str
    family: str
    kind: Literal["share", "area", "median"]
    score: Callable[[pd.DataFrame], Floats]

    def scores(self, images: pd.DataFrame) -> Floats:
        """One an image; NaN leaves the denominator. For a share or an area, 1 is the threshold."""
        with np.errstate(all="ignore"):
            return self.score(images)

    @property
    def is_accuracy(self) -> bool:
        return self.kind != "median" and self.family != "undecided"

    @property
    def judges_methods(self) -> bool:
        return self.family != "undecided"

    def reported(self, value: float) -> float:
        # The rounding makes 57 of 100 read 57, not 56.99999999999999.
        return value if self.kind == "median" else round(100 * value, 12)


def metrics_for(settings: Settings) -> list[Metric]:
    pixels, largest = settings.thresholds, settings.thresholds[-1]
    found = [
        *(
            Metric(f"reproj@{spell_threshold(t)}", "reproj", "share", partial(_reproj, t))
            for t in pixels
        ),
        *(
            Metric(f"pose@{spell_threshold(*pair)}", "pose", "share", partial(_pose, *pair))
            for pair in settings.pose_thresholds
        ),
        Metric(f"auc@{spell_threshold(largest)}", "overall", "area", partial(_reproj, largest)),
        Metric("median_reproj_px", "overall", "median", partial(_column, "max_reproj_px")),
        *(
            Metric(f"median_{column}", "overall", "median", partial(_column, column))
            for column in ("position_error", "rotation_error_deg")
        ),
    ]
    if settings.uncertainty:
        for k in FLOOR_MULTIPLES:
            found.append(Metric(f"reproj@{k}x", "floor", "share", partial(_reproj_in_floors, k)))
        for percent, columns in SUBSAMPLE_COLUMNS.items():
            found.append(
                Metric(f"pose@sub{percent}", "subsample", "share", partial(_own_pose, columns))
            )
        for t in pixels:
            name = f"undecided@{spell_threshold(t)}"
            found.append(Metric(name, "undecided", "share", partial(_margin_in_floors, t)))
    return found


def metric_named(typed: str, settings: Settings, option: str) -> Metric:
    """`Pose@0.50/5.0` is `pose@0.5/5`."""
    name = re.sub(r"[0-9]*\.[0-9]+", lambda n: spell_threshold(float(n[0])), typed.strip().lower())
    known = {metric.name: metric for metric in metrics_for(settings)}
    if name not in known:
        raise InputError(
            f"{option}: no metric is called {typed!r}. With these --thresholds and "
            f"--pose-thresholds there are {', '.join(known)}"
        )
    return known[name]


def summarise(images: pd.DataFrame, groups: Groups, settings: Settings) -> pd.DataFrame:
    """A metric that no image of a group can give has no row, rather than a 0 or a 100."""
    resampling, records = Resampling.of(settings), []
    scored = [(metric, metric.scores(images)) for metric in metrics_for(settings)]
    for group in groups.rows:
        for metric, scores in scored:
            rows, design = groups.sample(group, scores)
            if len(rows):
                *values, effective_n = _INTERVALS[metric.kind](scores[rows], design, resampling)
                records.append(
                    (group, metric.name, *map(metric.reported, values), len(rows), effective_n)
                )
    return pd.DataFrame(
        records, columns=["group", "metric", "value", "low", "high", "n", "effective_n"]
    )


def _column(name: str, images: pd.DataFrame) -> Floats:
    return images[name].to_numpy(float)


def _reproj(threshold_px: float | Floats, images: pd.DataFrame) -> Floats:
    return _column("max_reproj_px", images) / threshold_px


def _pose(position: float | Floats, rotation_deg: float | Floats, images: pd.DataFrame) -> Floats:
    return np.maximum(
        _column("position_error", images) / position,
        _column("rotation_error_deg", images) / rotation_deg,
    )


def _reproj_in_floors(multiple: int, images: pd.DataFrame) -> Floats:
    return _reproj(multiple * _column("floor_px", images), images)


def _own_pose(columns: list[str], images: pd.DataFrame) -> Floats:
    return _pose(_column(columns[0], images), _column(columns[1], images), images)


def _margin_in_floors(threshold_px: float, images: pd.DataFrame) -> Floats:
    return np.abs(_column("max_reproj_px", images) - threshold_px) / _column("floor_px", images)
