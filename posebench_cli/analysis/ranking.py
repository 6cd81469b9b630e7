"""Which metric says most, and which method is the best at it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from posebench_cli.metrics import confidence
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.families import only_on_request
from posebench_cli.metrics.metric import Metric
from posebench_cli.results.scores import Scores

_FIRST = 0
_LAST = -1
_PREFERENCE = (
    ("pair_auc", _LAST),
    ("auc", _LAST),
    ("reproj", _FIRST),
    ("ate_rmse", _FIRST),
    ("pose", _FIRST),
    ("position", _FIRST),
)
"""The kinds of metric that rank by default, each with the threshold at which it does."""
_LEAST_SHARE_OF_FULLEST = 0.75


def ranked(scores: Scores, wanted: str | None) -> Scores:
    """Order the methods: by the wanted metric if any has it, else by the preferred one.

    A method that lacks the number comes last, and changes nothing for the others.
    """
    scores = replace(scores, rank_by=_chosen(scores, wanted).name)
    metric = scores.ranking
    group = scores.headline_group
    short = too_short(scores, metric, group)

    def place(label: str) -> tuple[bool, bool, float]:
        row = scores.methods[label].row(metric.name, group)
        return row is None, label in short, metric.badness(row["value"]) if row else 0

    return replace(scores, ranked=sorted(scores.methods, key=place))


def ranks(metric: Metric, values: Mapping[str, float], short: Collection[str]) -> dict[str, int]:
    """By label, the best first. Equal values share a rank, and the `short` methods come last."""
    # Twelve digits drop what a change of unit or the order of a sum adds.
    places = {m: (m in short, metric.badness(float(f"{v:.12g}"))) for m, v in values.items()}
    first_ranks: dict[tuple[bool, float], int] = {}
    return {
        label: first_ranks.setdefault(places[label], rank)
        for rank, label in enumerate(sorted(places, key=places.__getitem__), 1)
    }


def criterion(scores: Scores) -> Metric:
    """The metric that decides whether a single image is solved.

    It is the ranking metric if that counts solved images, and else the first metric that does.
    """
    return next(metric for metric in (scores.ranking, *scores.metrics) if metric.is_solved_share)


def cited_area(scores: Scores) -> Metric | None:
    """The area under a precision-recall curve that ranks, or else that of the criterion."""
    accuracies = confidence.accuracies(scores.settings)
    areas = [metric for metric in scores.metrics if metric.name in accuracies]
    if not areas:
        return None
    ranking = [area for area in areas if area.name == scores.rank_by]
    of_criterion = [area for area in areas if accuracies[area.name].name == criterion(scores).name]
    return (ranking or of_criterion or areas)[0]


def too_short(
    scores: Scores, metric: Metric, group: str, copied: Mapping[str, float] | None = None
) -> set[str]:
    """The methods that cover too little of the group to be the best at this metric.

    A coverage that is there only to be printed judges only the metrics that need it.
    `copied` has the published coverage in percent of methods that were not scored.
    """
    is_on_request = COVERAGE.name in only_on_request(scores.settings, scores.is_trajectory)
    if is_on_request and not metric.needs_coverage:
        return set()
    rows = {label: method.row(COVERAGE.name, group) for label, method in scores.methods.items()}
    covered = {label: row["value"] for label, row in rows.items() if row}
    covered.update(copied or {})
    return covering_too_little(covered)


def covering_too_little(covered: Mapping[str, float]) -> set[str]:
    least = _LEAST_SHARE_OF_FULLEST * max(covered.values(), default=0)
    return {label for label, percent in covered.items() if percent < least}


def _chosen(scores: Scores, wanted: str | None) -> Metric:
    usable = {metric.name: metric for metric in scores.metrics if metric.better != "neither"}
    for name in (wanted, scores.settings.dataset.rank_by):
        if name in usable:
            return usable[name]
    on_request = only_on_request(scores.settings, scores.is_trajectory)
    return _preferred([metric for name, metric in usable.items() if name not in on_request])


def _preferred(metrics: Sequence[Metric]) -> Metric:
    for kind, threshold in _PREFERENCE:
        of_kind = [metric for metric in metrics if metric.kind == kind]
        if of_kind:
            return of_kind[threshold]
    return metrics[0]
