"""Which metrics a result shows unless `--metrics` names some, and in which order."""

from collections.abc import Sequence

from posebench_cli.metrics import confidence, floor, pose, reprojection, trajectory
from posebench_cli.metrics.families import only_on_request
from posebench_cli.metrics.metric import Metric, is_asked_for
from posebench_cli.results.scores import Scores
from posebench_cli.settings import DEFAULTS, Settings

_HEADLINE_PANELS = ("pair_auc", "trajectory", "drift", "reproj", "pose")
"""What a reader wants first, in that order."""
_PIXEL_SETTINGS = (
    "thresholds",
    "points",
    "pixel_error",
    "own_cameras",
    "camera",
    "map",
    "by_depth",
    "uncertainty",
)


def shown(scores: Scores) -> list[Metric]:
    """The metric that ranks, the rest of the headline, and then the others that bear on the result.

    The exports have all of `scores.metrics`.
    """
    aside = _set_aside(scores)
    others = [
        metric
        for metric in scores.metrics
        if metric.name not in aside or is_asked_for([metric], scores.settings)
    ]
    return _once([scores.ranking, *headline(scores), *others])


def headline(scores: Scores) -> list[Metric]:
    """What papers print, in their order. One that is there only to be printed or gated is not."""
    unwanted = only_on_request(scores.settings, scores.is_trajectory) | _set_aside(scores)
    ranking = scores.ranking
    leading = [m for m in scores.metrics if m.name not in unwanted or m.panel == ranking.panel]
    kinds = scores.settings.dataset.leaderboard
    if ranking.is_accuracy and ranking.kind in kinds:
        ordered = dict.fromkeys([ranking.kind, *kinds])
        return [m for kind in ordered for m in leading if m.kind == kind and m.is_accuracy]
    return [metric for panel in _HEADLINE_PANELS for metric in leading if metric.panel == panel]


def shows_absolute_errors(scores: Scores) -> bool:
    """False for pairs without a fit, unless an absolute error was asked for."""
    if not is_in_own_frame(scores.settings):
        return True
    absolute = {metric.name for family in _absolute(scores.settings).values() for metric in family}
    return any(metric.name in absolute for metric in shown(scores))


def is_in_own_frame(settings: Settings) -> bool:
    """Pairs are for poses in a frame of their own. Without a fit, no absolute error tells much."""
    return bool(settings.pairs) and not settings.align


def _absolute(settings: Settings) -> dict[str, Sequence[Metric]]:
    """The families of metrics that need both sides in one frame."""
    return {
        "pixels": [*reprojection.metrics(settings), *floor.metrics(settings)],
        "poses": pose.metrics(settings),
        "confidences": confidence.metrics(settings),
        "ate": [m for m in trajectory.metrics(settings) if m.kind.startswith("ate_")],
    }


def _set_aside(scores: Scores) -> set[str]:
    """The names of the metrics that are for another kind of result, and that no setting asks for.

    A setting asks by differing from its default, since a stored result spells out every default.
    """
    settings = scores.settings
    if settings.benchmark or not (scores.is_trajectory or is_in_own_frame(settings)):
        return set()

    def differs(*names: str) -> bool:
        return any(getattr(settings, name) != getattr(DEFAULTS, name) for name in names)

    is_wanted = {
        "pixels": differs(*_PIXEL_SETTINGS),
        "poses": differs("pose_thresholds"),
        "confidences": differs("confidence_column"),
        "ate": not is_in_own_frame(settings),
    }
    families = [
        {metric.name for metric in family}
        for subject, family in _absolute(settings).items()
        if not is_wanted[subject]
    ]
    return {name for family in families if scores.rank_by not in family for name in family}


def _once(metrics: Sequence[Metric]) -> list[Metric]:
    return list({metric.name: metric for metric in metrics}.values())
