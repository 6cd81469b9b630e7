"""The product's own analysis, on bare arrays of errors in multiples of a threshold."""

from functools import cache, partial

import numpy as np

from posebench_cli.analysis import groups
from posebench_cli.analysis.method_estimates import Estimator
from posebench_cli.errors.layout import Layout
from posebench_cli.errors.method import Errors, Run, RunInScene
from posebench_cli.errors.sequences_and_rigs import arranged
from posebench_cli.errors.table import Table
from posebench_cli.metrics.metric import ACCURACY, PIXELS, Metric, column
from posebench_cli.settings import Settings
from posebench_cli.stats import paired


@cache
def design(images, *, folders=1, cameras=1, scenes=1, **settings):
    """Each scene has so many images, in equal folders or from a rig's cameras.

    `align` makes each scene one draw.
    """
    places = np.arange(images)
    if cameras > 1:
        names = [f"cam{i * cameras // images}/{i % (images // cameras):06}.png" for i in places]
    else:
        names = [f"{i * folders // images:04}/{i:06}.png" for i in places]
    return design_of_names(tuple(names), scenes, **settings)


@cache
def design_of_names(names, scenes=1, **settings):
    images = len(names)
    sequences, shots = arranged(names, ["all"] * images)
    layouts = [
        Layout(name=name, digest="", origin="", sequences=sequences, shots=shots)
        for name in ([f"scene{index}" for index in range(scenes)] if scenes > 1 else [""])
    ]
    chosen = Settings(**settings)
    return groups.of_layouts(layouts, {each.name: images for each in layouts}, {}, chosen), chosen


def estimate_of(statistic, scores, laid_out=None, group=None):
    """Of (n,) or (runs, n) scores. A run whose scores are all infinite is lost."""
    scores = np.atleast_2d(scores)
    grouped, settings = laid_out or design(scores.shape[1])
    scenes = [
        RunInScene(source="", places=np.arange(len(layout)), covered=np.ones(len(layout), bool))
        for layout in grouped.layouts
    ]
    tables = [Table.of({"score": own, "_lost": np.isinf(own).all()}, len(own)) for own in scores]
    runs = [Run(source="", table=table, scenes=scenes) for table in tables]
    metric = Metric(
        name="simulated",
        title="",
        explanation="",
        unit=PIXELS if statistic.is_error else ACCURACY,
        better="lower" if statistic.is_error else "higher",
        statistic=statistic,
        score=partial(column, "score"),
        errors=("score",),
        panel="",
    )
    method = Estimator(
        Errors(layouts=grouped.layouts, runs=runs, settings=settings), grouped, settings
    )
    return method.estimate(metric, group or ("mean" if len(scenes) > 1 else "all"))


def interval_of(*arguments, **keywords):
    return estimate_of(*arguments, **keywords).interval


def between(statistic, a, b):
    """The difference of two estimates, as plain numbers."""
    found = paired.differences(statistic, [a, b], np.array([0]), 0.95, pivots_are_chosen=False)
    return paired.Differences(*(float(each[0, 1]) for each in found))


def difference_of(statistic, a, b, laid_out=None, group=None):
    return between(statistic, *(estimate_of(statistic, x, laid_out, group) for x in (a, b)))


def covered(intervals, truth):
    """The share of intervals that cover, and their mean width."""
    return np.mean([(x.low <= truth <= x.high, x.high - x.low) for x in intervals], axis=0)
