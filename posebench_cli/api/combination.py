"""The entry point of `posebench table`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from posebench_cli.api.result import Evaluation, read_result
from posebench_cli.findings import InputError, a_few, shorten
from posebench_cli.results.scores import Scores
from posebench_cli.settings import PathLike
from posebench_cli.stored import combination
from posebench_cli.stored.labels import Stored

ResultLike: TypeAlias = Evaluation | PathLike


def combine(
    results: Sequence[ResultLike] | Mapping[str, ResultLike],
    *,
    thresholds: Sequence[float] | None = None,
    pose_thresholds: Sequence[tuple[float, float] | str] | None = None,
    scenes: Sequence[str] = (),
    over_runs: str | None = None,
    confidence: float | None = None,
    independent: bool | None = None,
    summary_only: bool = False,
    rank_by: str | None = None,
    baseline: str | None = None,
) -> Evaluation:
    """What `compare` would give, from results or their JSON files, without scoring again."""
    if isinstance(results, str | os.PathLike | Scores) or not results:
        raise InputError("combine takes a list of results, or a mapping from labels to results")
    labelled = results.items() if isinstance(results, Mapping) else [("", x) for x in results]
    stored = [_stored(number, *entry) for number, entry in enumerate(labelled, 1)]
    given: dict[str, Any] = {
        "thresholds": thresholds,
        "pose_thresholds": pose_thresholds,
        "over_runs": over_runs,
        "confidence": confidence,
        "independent": independent,
    }
    request = combination.Request(
        chosen={name: value for name, value in given.items() if value is not None},
        scenes=scenes,
        summary_only=summary_only,
        rank_by=rank_by,
        baseline=baseline,
    )
    references = combination.combined(stored, combination.settings_of(stored, request), request)
    if len(references) > 1:
        titles = a_few([reference.title for reference in references])
        raise InputError(f"these results are against different references: {titles}. Combine each")
    return Evaluation.of(references[0].scores)


def _stored(number: int, label: str, result: object) -> Stored:
    if isinstance(result, Scores):
        return Stored(Path(f"result {number}"), label, result)
    if not isinstance(result, str | os.PathLike):
        raise InputError(f"combine takes results or paths, not {shorten(repr(result))}")
    return Stored(Path(result), label, read_result(result))
