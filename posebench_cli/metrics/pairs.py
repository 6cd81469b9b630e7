"""The relative poses of all pairs of images, which need no alignment, and the share registered.

An image's score is the mean over the pairs that it belongs to. The scores' mean is then the
mean over pairs, and the statistics can treat the images, not the pairs, as the observations.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.errors.table import Table
from posebench_cli.findings import counted
from posebench_cli.metrics.metric import ACCURACY, Family, Metric, column, is_asked_for
from posebench_cli.settings import Settings, spell_threshold
from posebench_cli.stats.statistic import PAIR_MEAN, SHARE

KINDS = {
    "pair_auc": (
        "Pair AUC to {}°",
        "The share of image pairs whose relative rotation and direction of translation are both "
        "right, averaged over the thresholds up to {}°.",
    ),
    "rra": (
        "Pair rotations under {}°",
        "The share of image pairs whose relative rotation is within {}°.",
    ),
    "rta": (
        "Pair translations under {}°",
        "The share of image pairs whose direction of translation is within {}°.",
    ),
}
REGISTERED = Metric(
    name="registered",
    title="Registered",
    explanation="The share of queries that have a pose, in whichever sub-model.",
    unit=ACCURACY,
    better="higher",
    statistic=SHARE,
    score=partial(column, "_unregistered"),
    errors=("_unregistered",),
    panel="registered",
)


def metrics(settings: Settings) -> list[Metric]:
    return [*pair_metrics(settings), REGISTERED]


@lru_cache
def pair_metrics(settings: Settings) -> Sequence[Metric]:
    degrees = list(map(spell_threshold, settings.pair_thresholds))
    of_scenes = [
        Metric(
            name=f"{kind}@{threshold}",
            title=title.format(threshold),
            explanation=explanation.format(threshold),
            unit=ACCURACY,
            better="higher",
            statistic=PAIR_MEAN,
            score=partial(_score, f"{kind}@{threshold}"),
            errors=("_pair_loss",),
            panel=kind,
        )
        for kind, (title, explanation) in KINDS.items()
        for threshold in degrees
    ]
    weight = partial(column, "_pairs_per_image")
    return [
        replace(each, pooled=replace(each, score=partial(_pooled_score, each.name), weight=weight))
        for each in of_scenes
    ]


def signature(table: Table, settings: Settings) -> list[str]:
    degrees = ",".join(map(spell_threshold, settings.pair_thresholds))
    return [f"pairs:{settings.pair_protocol},{degrees}"] if wants_pairs(settings) else []


def notes(table: Table, settings: Settings) -> list[str]:
    lines = []
    if "_no_pair_orientations" in table:
        lines.append("No pair metrics: they need orientations, and an input has only positions.")
    elif wants_pairs(settings) and "_pair_loss" not in table:
        lines.append("No pair metrics: they need two queries.")
    if "_unregistered" not in table:
        return lines
    in_other_sub_model = (table["_unregistered"] == 0) & (table["status"] == "missing")
    if apart := int(in_other_sub_model.sum()):
        lines.append(
            "The submission is split into sub-models. The absolute metrics use the largest, and "
            f"count {counted(apart, 'image')} of the others as missing."
        )
    return lines


def _score(name: str, table: Table) -> Floats:
    """If one scene lacks orientations, no image is scored. Else the mean would skip that scene."""
    if "_no_pair_orientations" in table:
        return np.full(len(table), np.nan)
    return table.numbers(f"_{name}")


def _pooled_score(name: str, table: Table) -> Floats:
    """The pooled pairs have one curve, so COLMAP's triangles count once, not once a scene."""
    if f"_triangles_{name}" not in table:
        return _score(name, table)
    triangles = table.numbers(f"_triangles_{name}")
    own = triangles / table.numbers("_scene_pairs")
    pooled = np.nanmax(triangles) / np.nansum(table.numbers("_pairs_per_image"))
    return np.asarray(_score(name, table) - own + pooled)


def wants_pairs(settings: Settings) -> bool:
    return bool(settings.pairs) or is_asked_for(pair_metrics(settings), settings)


FAMILY = Family(metrics=metrics, signature=signature, notes=notes)
