"""Whether a method's confidence tells its right poses from its wrong ones."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.errors.table import Table
from posebench_cli.findings import counted
from posebench_cli.metrics import pose, reprojection
from posebench_cli.metrics.metric import ACCURACY, Family, Metric, is_asked_for
from posebench_cli.settings import Settings
from posebench_cli.stats import precision

COLUMN = "confidence"
PANEL = "confidence"
_WANTED_PERCENT = 99


def accuracies(settings: Settings) -> dict[str, Metric]:
    """Each accuracy at a threshold, by the name of its area."""
    every = [*reprojection.metrics(settings), *pose.metrics(settings)]
    return {each.name.replace("@", "_ap@"): each for each in every if each.is_solved_share}


@lru_cache
def metrics(settings: Settings) -> Sequence[Metric]:
    return [
        Metric(
            name=name,
            title=f"AP at {accuracy.title}",
            explanation="The area under the precision-recall curve, as poses are accepted from "
            f"the surest on. A pose is right within {accuracy.title}, and a missing one lowers "
            "the recall.",
            unit=ACCURACY,
            better="higher",
            statistic=precision.AVERAGE_PRECISION,
            score=partial(_signed_ranks, accuracy),
            errors=(*accuracy.errors, COLUMN),
            panel=PANEL,
        )
        for name, accuracy in accuracies(settings).items()
    ]


def notes(table: Table, settings: Settings) -> list[str]:
    if table.is_flagged("_is_rated"):
        return []
    if COLUMN in table or settings.confidence_column is not None:
        return ["No AP: the submission has no confidences."]
    if is_asked_for(metrics(settings), settings):
        return ["No AP: it needs the poses' confidences. Name them with --confidence-column."]
    return []


def advice(accuracy: Metric, tables: Sequence[Table]) -> str:
    """The least confidence that gives the wanted precision, among the poses of all these runs."""
    errors = np.concatenate([accuracy.scores(table) for table in tables])
    confidences = np.concatenate([table.numbers(COLUMN) for table in tables])
    confidences[np.isnan(errors)] = np.nan
    scores = precision.signed_ranks(confidences, errors < 1)
    curve = precision.curve(scores)
    aim = f"{_WANTED_PERCENT} % precision at {accuracy.title}"
    reaching = np.flatnonzero(100 * curve.right >= _WANTED_PERCENT * curve.accepted)
    if not len(reaching):
        return f"No confidence gives {aim}."
    level = reaching[-1]
    least = float(confidences[np.abs(scores) == curve.ranks[level]][0])
    kept = f"{curve.accepted[level]:,} of {counted(int(curve.accepted[-1]), 'pose')}"
    if len(tables) > 1:
        kept += f" in {len(tables)} runs"
    # All its digits are given, since a rounded one would keep other poses.
    spelled = repr(least).removesuffix(".0")
    return f"For {aim}, demand a confidence of at least {spelled}, which keeps {kept}."


def _signed_ranks(accuracy: Metric, table: Table) -> Floats:
    if not table.is_flagged("_is_rated"):
        return np.full(len(table), np.nan)
    errors = accuracy.scores(table)
    scores = precision.signed_ranks(table.numbers(COLUMN), errors < 1)
    return np.where(np.isnan(errors), np.nan, scores)


FAMILY = Family(metrics=metrics, notes=notes)
