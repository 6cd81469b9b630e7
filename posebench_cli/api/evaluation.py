"""The entry points of `posebench eval` and `posebench compare`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from posebench_cli.analysis.analyse import analyse, published, require_baseline, require_photos
from posebench_cli.api.result import Evaluation
from posebench_cli.findings import InputError
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.metrics.families import metric_named
from posebench_cli.running import SERIAL, Runner
from posebench_cli.scoring.load import scenes, secret_exceptions, sources
from posebench_cli.scoring.load.sources import QueriesLike, RunsLike
from posebench_cli.scoring.measure.measurement import Scoring, measure
from posebench_cli.settings import DEFAULTS, PathLike, Settings

MAX_METHODS = 50


def evaluate(
    reference: PosesLike,
    submission: RunsLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    runner: Runner = SERIAL,
) -> Evaluation:
    """Score a submission, or a list of one method's runs."""
    methods = {sources.label_of(submission): submission}
    scoring = score(reference, methods, queries=queries, settings=settings, runner=runner)
    return Evaluation.of(scoring.scores)


def compare(
    reference: PosesLike,
    submissions: Mapping[str, RunsLike] | Sequence[PathLike],
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    rank_by: str | None = None,
    baseline: str | None = None,
    runner: Runner = SERIAL,
) -> Evaluation:
    """Rank methods, and test each pair of them, or each against a baseline, on the same images."""
    methods = submissions if isinstance(submissions, Mapping) else sources.by_stem(submissions)
    scoring = score(
        reference,
        methods,
        queries=queries,
        settings=settings,
        runner=runner,
        rank_by=rank_by,
        baseline=baseline,
        is_comparison=True,
    )
    return Evaluation.of(scoring.scores)


def score(
    reference: PosesLike,
    methods: Mapping[str, RunsLike],
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    runner: Runner = SERIAL,
    rank_by: str | None = None,
    baseline: str | None = None,
    is_comparison: bool = False,
    keep_points: bool = False,
) -> Scoring:
    """Each reference is read once. `keep_points` lets single images be drawn afterwards."""
    if not 1 <= len(methods) <= MAX_METHODS:
        raise InputError(f"compare takes 1 to {MAX_METHODS} submissions")
    require_baseline(baseline, methods)
    if rank_by:
        rank_by = metric_named(rank_by, settings, "--rank-by").name
        settings = replace(settings, metrics=[*settings.metrics, rank_by])
    for name in settings.metrics:
        metric_named(name, settings, "--metrics")

    others = sources.other_inputs(reference, queries, settings)
    runs = {label: sources.runs_of(method, others) for label, method in methods.items()}
    runner = runner.discreet(settings.summary_only)
    if scenes.has_scenes(reference):
        runs = {label: [scenes.of_upload(r, settings) for r in own] for label, own in runs.items()}
    with secret_exceptions.guarding(reference, list(runs.items()), settings):
        measured = measure(reference, list(runs.values()), queries, settings, runner, keep_points)
    errors = dict(zip(runs, measured.errors, strict=True))
    if settings.independent:
        require_photos(measured.errors[0].is_trajectory)
    scores = analyse(errors, measured.settings, rank_by, baseline)
    scores = published(replace(scores, is_comparison=is_comparison), rank_by)
    return Scoring(scores=scores, measurement=measured)
