"""How often a method gives a pose that is far off, where it could have given none."""

from collections.abc import Callable
from functools import partial

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.errors.table import Table
from posebench_cli.metrics import dcre, pose
from posebench_cli.metrics.metric import ACCURACY, Family, Metric
from posebench_cli.settings import Settings, spell_threshold
from posebench_cli.stats.statistic import SHARE

HAS_POSE = "_has_pose"


def metrics(settings: Settings) -> list[Metric]:
    bounds = settings.dataset.outliers
    if bounds is None:
        return []
    # They do not rank, since a method that submits nothing has none.
    share = partial(Metric, unit=ACCURACY, better="neither", statistic=SHARE, panel="outliers")
    return [
        share(
            name=f"pose_outliers@{spell_threshold(bounds.position_m, bounds.rotation_deg)}",
            title="Pose outliers",
            explanation="The share of images that have a pose which is at least "
            f"{bounds.position_m:g} m or {bounds.rotation_deg:g}° off.",
            score=partial(_beyond, partial(pose.within, bounds.position_m, bounds.rotation_deg)),
            errors=pose.ERRORS,
        ),
        share(
            name=f"dcre_outliers@{spell_threshold(bounds.dcre)}",
            title="DCRE outliers",
            explanation="The share of images that have a pose whose DCRE is at least "
            f"{bounds.dcre:g} of the image's diagonal.",
            score=partial(_beyond, partial(dcre.in_thresholds, bounds.dcre)),
            errors=(dcre.COLUMN,),
        ),
    ]


def _beyond(in_bounds: Callable[[Table], Floats], table: Table) -> Floats:
    """(images,) scores, which are under 1 where there is a pose and it reaches its bound."""
    errors = in_bounds(table)
    is_outlier = (table.numbers(HAS_POSE) > 0) & (errors >= 1)
    return np.select([np.isnan(errors), is_outlier], [np.nan, 0.0], np.inf)


FAMILY = Family(metrics=metrics)
