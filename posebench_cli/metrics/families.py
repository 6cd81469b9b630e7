"""The list of families, in the order of the summary's rows."""

import re
from contextlib import suppress
from functools import lru_cache

from posebench_cli.findings import InputError
from posebench_cli.metrics import (
    confidence,
    coverage,
    floor,
    focal,
    outliers,
    pairs,
    pose,
    reprojection,
    trajectory,
)
from posebench_cli.metrics.metric import Metric
from posebench_cli.settings import Settings, parse_pose_threshold, spell_threshold

FAMILIES = (
    reprojection.FAMILY,
    pose.FAMILY,
    floor.FAMILY,
    focal.FAMILY,
    trajectory.FAMILY,
    coverage.FAMILY,
    pairs.FAMILY,
    confidence.FAMILY,
    outliers.FAMILY,
)


@lru_cache
def metrics_for(settings: Settings) -> tuple[Metric, ...]:
    """The pixel and pose accuracies come first."""
    every = [metric for family in FAMILIES for metric in family.metrics(settings)]
    return tuple(sorted(every, key=lambda metric: metric.panel not in ("reproj", "pose")))


def only_on_request(settings: Settings, is_trajectory: bool) -> set[str]:
    """The names of the metrics that are measured only if `settings.metrics` asks for them."""
    metrics: list[Metric] = []
    if not is_trajectory:
        metrics += trajectory.metrics(settings)
        metrics += [] if settings.pairs else [coverage.COVERAGE]
    if not settings.pairs:
        metrics += pairs.metrics(settings)
    return {metric.name for metric in metrics}


def judges_wholes(metric: Metric, settings: Settings, is_trajectory: bool) -> bool:
    """Whether it scores what succeeds or fails as a whole: a reconstruction or a trajectory.

    Over several scenes, each scene is then one draw, however many images it has.
    """
    is_relative = metric.pooled is not None or metric.needs_coverage
    is_of_whole = is_relative or metric.name in (coverage.COVERAGE.name, "registered")
    return is_of_whole or is_trajectory or bool(settings.align)


def metric_named(typed: str, settings: Settings, option: str) -> Metric:
    """`Pose@0.50/5.0` and `pose@50cm/5deg` are `pose@0.5/5`."""
    name = re.sub(r"[0-9]*\.[0-9]+", lambda n: spell_threshold(float(n[0])), typed.strip().lower())
    if units := re.fullmatch(r"(pose(?:_ap)?@)([0-9.]+[cm]*/[0-9.]+(deg|°)?)", name):
        with suppress(ValueError):
            name = units[1] + spell_threshold(*parse_pose_threshold(units[2]))
    known = {metric.name: metric for metric in metrics_for(settings)}
    if name not in known:
        listed = list(known)
        hint = ""
        if settings.confidence_column is None:
            listed = [each for each in known if known[each].panel != confidence.PANEL]
            hint = ". With --confidence-column, each accuracy has an AP, as in pose_ap@POS/DEG"
        raise InputError(
            f"{option}: no metric is called {typed!r}. A threshold must be among --thresholds, "
            f"--pose-thresholds or --pair-thresholds. With these there are "
            f"{', '.join(listed)}{hint}"
        )
    return known[name]


def listed_metrics(typed: str, settings: Settings) -> list[str]:
    """The names that `--metrics` lists with commas or spaces between them, each once."""
    words = typed.replace(",", " ").split()
    return list(dict.fromkeys(metric_named(word, settings, "--metrics").name for word in words))
