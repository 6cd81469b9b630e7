"""RIO10's DCRE, which is a share of the image's diagonal. It is measured with the pixel errors."""

from functools import partial

from posebench_cli.arrays import Floats
from posebench_cli.errors.table import Table
from posebench_cli.metrics.metric import ACCURACY, Metric
from posebench_cli.settings import Settings, spell_threshold
from posebench_cli.stats.statistic import SHARE

COLUMN = "dcre"


def metrics(settings: Settings) -> list[Metric]:
    return [
        Metric(
            name=f"dcre@{spell_threshold(share)}",
            title=f"{spell_threshold(share)} DCRE",
            explanation="The share of images whose depth map's pixels move, on average, by less "
            f"than {share:g} of the image's diagonal.",
            unit=ACCURACY,
            better="higher",
            statistic=SHARE,
            score=partial(in_thresholds, share),
            errors=(COLUMN,),
            panel="reproj",
        )
        for share in settings.dataset.dcre_thresholds
    ]


def in_thresholds(share: float, table: Table) -> Floats:
    return table.numbers(COLUMN) / share
