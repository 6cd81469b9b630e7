"""Which images the report holds, and which few it shows unasked and in detail."""

from collections.abc import Iterable, Sequence

import numpy as np

from posebench_cli.analysis import solved
from posebench_cli.arrays import Floats, Ints
from posebench_cli.results.single_images import Gallery, Outcome

MAX_ROWS = 120_000
_DETAILED = 100
_WORST = 8
_ALWAYS_SHOWN = 3
_NEAR_MISSES = 4
_MOST_INFINITE = 3
_OF_A_DUEL = 2
_NEIGHBOURHOOD_SHARE = 0.005


def gallery(method: Outcome) -> Gallery:
    """Among the poses of runs that are not lost. A few infinite errors stand for all."""
    scores = method.scores
    order = _worst_first(np.flatnonzero(np.isfinite(method.errors["position_error"])), scores)
    infinite = order[np.isinf(scores[order])]
    finite = order[np.isfinite(scores[order])]
    worst = _apart(infinite, max(_MOST_INFINITE, _WORST - len(finite)), len(scores))
    worst += finite[:_ALWAYS_SHOWN].tolist()
    worst += _apart(finite[_ALWAYS_SHOWN:], _WORST - len(worst), len(scores), worst)
    rest = finite[~np.isin(finite, worst)]
    nearest_first = rest[solved.fails(scores[rest])][::-1]
    near_misses = np.array(_apart(nearest_first, _NEAR_MISSES, len(scores)), int)
    return Gallery(worst, _worst_first(near_misses, scores).tolist())


def detailed(methods: Sequence[Outcome], galleries: Iterable[Gallery]) -> list[int]:
    """Those of the galleries, the gravest disagreements with the first method, then the worst."""
    chosen = [query for each in galleries for query in (*each.worst, *each.near_misses)]
    for rival in methods[1:]:
        for solver, other in ((methods[0], rival), (rival, methods[0])):
            queries = solved.only_by_first(solver.scores, other.scores)
            order = _worst_first(queries[np.isfinite(other.scores[queries])], other.scores)
            chosen += _apart(order, _OF_A_DUEL, len(other.scores))
    unique = list(dict.fromkeys(chosen))
    return _then_the_worst(unique, methods)[: max(len(unique), _DETAILED)].tolist()


def listed(methods: Sequence[Outcome], wanted: Sequence[int]) -> Ints:
    """All, or as many as the table has rows for: the wanted ones, and then the worst."""
    room = MAX_ROWS // sum(len(method.runs) for method in methods)
    return np.sort(_then_the_worst(wanted, methods)[: max(room, len(wanted))])


def _then_the_worst(first: Sequence[int], methods: Sequence[Outcome]) -> Ints:
    """Every query: these ones, and then the others by their largest score in any method."""
    badness = np.fmax.reduce([method.scores for method in methods], initial=-1)
    others = np.setdiff1d(np.arange(len(badness)), first)
    return np.concatenate([np.array(first, int), _worst_first(others, badness)])


def _worst_first(queries: Ints, scores: Floats) -> Ints:
    return queries[np.argsort(-scores[queries], kind="stable")]


def _apart(queries: Ints, most: int, total: int, shown: Sequence[int] = ()) -> list[int]:
    """The first few. In a long video, neighbours come only when no others are left."""
    reach = int(_NEIGHBOURHOOD_SHARE * total)
    free = queries
    for query in shown:
        free = free[np.abs(free - query) > reach]
    chosen: list[int] = []
    while len(chosen) < most and len(free):
        chosen.append(int(free[0]))
        free = free[np.abs(free - free[0]) > reach]
    is_taken = np.isin(queries, chosen)
    is_taken[np.flatnonzero(~is_taken)[: most - len(chosen)]] = True
    return queries[is_taken].tolist()
