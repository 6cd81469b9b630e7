"""Stored results as one result for each reference, through the analysis of `compare`."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from posebench_cli import names
from posebench_cli.analysis import analyse, ranking
from posebench_cli.errors.layout import Layout
from posebench_cli.errors.method import Errors
from posebench_cli.findings import InputError, a_few
from posebench_cli.metrics.families import metric_named, only_on_request
from posebench_cli.results.references import Reference
from posebench_cli.results.scores import Method, Scores
from posebench_cli.scoring.load import scenes
from posebench_cli.settings import DEFAULTS, Settings, spell_option
from posebench_cli.stored import agreement, labels, rpe_steps, untested
from posebench_cli.stored.labels import Stored
from posebench_cli.version import __version__


@dataclass(frozen=True, kw_only=True)
class Request:
    chosen: Mapping[str, Any] = field(default_factory=dict)
    """Values for any of `agreement.ANALYSIS_SETTINGS`."""
    scenes: Sequence[str] = ()
    summary_only: bool = False
    rank_by: str | None = None
    baseline: str | None = None


def settings_of(results: Sequence[Stored], request: Request) -> Settings:
    """Those of the whole table."""
    agreement.require_same_meaning(results, request.chosen)
    every = [each.scores.settings for each in results]
    differing = {
        name: getattr(DEFAULTS, name)
        for name in (*agreement.READING_SETTINGS, "scenes")
        if len({getattr(each, name) for each in every}) > 1
    }
    chosen = {**request.chosen, "scenes": request.scenes} if request.scenes else request.chosen
    if chosen.get("independent"):
        analyse.require_photos(any(each.scores.is_trajectory for each in results))
    return replace(
        every[0],
        **{**differing, **chosen},
        metrics=[name for each in every for name in each.metrics],
        confidence_column=next(filter(None, (each.confidence_column for each in every)), None),
        no_intervals=all(each.no_intervals for each in every),
        summary_only=request.summary_only or any(each.summary_only for each in every),
    )


def combined(
    results: Sequence[Stored], settings: Settings, request: Request, asked: Sequence[str] = ()
) -> list[Reference]:
    """In the order in which the references first occur. `asked` names printed or gated metrics."""
    typed = request.rank_by and metric_named(request.rank_by, settings, "--rank-by").name
    asked = [*asked, *filter(None, [typed])]
    settings = replace(settings, metrics=[*settings.metrics, *asked])
    rank_by = typed or _stored_ranking(results, request)
    baselines = {each.scores.baseline for each in results}
    baseline = request.baseline or (baselines.pop() if len(baselines) == 1 else None)

    blocks = agreement.by_reference(results)
    found = [_of_block(own, settings, request, asked, rank_by, baseline) for own in blocks]
    if len(found) > 1:
        rank_by = _ranking_of_all(found, rank_by)
    return [
        Reference(
            title=title,
            scores=replace(
                analyse.published(ranking.ranked(each, rank_by), typed),
                shared_notes=[*each.shared_notes, *_notes_on_versions(block)],
            ),
        )
        for title, each, block in zip(labels.titles(blocks), found, blocks, strict=True)
    ]


def _stored_ranking(results: Sequence[Stored], request: Request) -> str | None:
    """An `eval` chose its metric without the other methods, so only a `compare`'s is kept."""
    if {"thresholds", "pose_thresholds"} & request.chosen.keys():
        return None
    names = {each.scores.rank_by if each.scores.is_comparison else None for each in results}
    return names.pop() if len(names) == 1 else None


def _of_block(
    results: Sequence[Stored],
    settings: Settings,
    request: Request,
    asked: Sequence[str],
    rank_by: str | None,
    baseline: str | None,
) -> Scores:
    methods = labels.methods(results)
    analyse.require_baseline(baseline, methods)
    scene_names = _chosen_scenes(results, settings) if request.scenes else None
    errors = {}
    for label, (method, owner) in methods.items():
        _require_measured(asked, method, owner)
        if not untested.is_whole(method):
            _require_unchanged(owner, settings, request, scene_names)
        if method.errors:
            errors[label] = _for_analysis(method.errors, owner, settings, scene_names)
    errors = _with_shared_layouts(errors)
    analysed = analyse.analyse(errors, settings, rank_by, baseline) if errors else None
    scores = untested.completed(analysed, methods, results, settings, baseline)
    notes = untested.notes(scores) + _notes_on_fits(results, settings)
    if not rpe_steps.agree(methods, errors, results):
        scores = rpe_steps.without_rpe(scores, asked)
        notes += [] if settings.summary_only else [rpe_steps.NOTE]
    return replace(scores, is_comparison=True, shared_notes=notes)


def _chosen_scenes(results: Sequence[Stored], settings: Settings) -> list[str]:
    known = dict.fromkeys(scene for each in results for scene in each.scores.scenes)
    if not known:
        raise InputError("--scenes needs results that were scored with {scene} in the paths")
    return scenes.chosen(list(known), settings)


def _require_measured(asked: Sequence[str], method: Method, owner: Stored) -> None:
    stored = owner.scores.settings
    unmeasured = only_on_request(stored, owner.scores.is_trajectory) - method.metric_names
    for name in asked:
        if name in unmeasured and name not in stored.metrics:
            raise InputError(
                f"{owner.path}: {name} was not measured. Score it again with --metrics {name}"
            )


def _require_unchanged(
    result: Stored, settings: Settings, request: Request, scene_names: Sequence[str] | None
) -> None:
    """Such a result has only the numbers that it was scored for."""
    stored = result.scores.settings
    changed = [name for name in request.chosen if getattr(stored, name) != getattr(settings, name)]
    if scene_names not in (None, list(result.scores.scenes)):
        changed.append("scenes")
    if changed:
        option = spell_option(changed[0])
        how = "without --summary-only" if stored.summary_only else "with this version"
        raise InputError(
            f"{result.path}: lacks the errors that {option} needs. Score it again, {how} or "
            f"with that {option}"
        )


def _for_analysis(
    errors: Errors, owner: Stored, settings: Settings, scene_names: Sequence[str] | None
) -> Errors:
    """In the chosen scenes, and with the table's settings but for how its own files were read."""
    if scene_names is not None:
        if not any(len(layout) for layout in errors.layouts if layout.name in scene_names):
            raise InputError(f"{owner.path}: has none of the scenes of --scenes")
        errors = errors.in_scenes(scene_names)
    if settings.summary_only:
        for layout in errors.layouts:
            for title, values in layout.attributes.items():
                if any(isinstance(each, str) and names.has_extension(each) for each in values):
                    raise InputError(f"--by: {title} holds images' names, which are secret")
    own = {name: getattr(errors.settings, name) for name in agreement.READING_SETTINGS}
    return replace(errors, settings=replace(settings, **own))


def _with_shared_layouts(methods: Mapping[str, Errors]) -> dict[str, Errors]:
    """Equal layouts become one object, so that the methods share what is computed from it."""

    def key(layout: Layout) -> object:
        return layout.name, len(layout), layout.moments is None, layout.path is None

    # A layout that was rebuilt from an earlier version's rows knows no rig, so it yields.
    rebuilt_first = sorted(methods.values(), key=lambda errors: errors.wording is None)
    shared = {key(layout): layout for errors in rebuilt_first for layout in errors.layouts}
    return {
        label: replace(errors, layouts=[shared[key(layout)] for layout in errors.layouts])
        for label, errors in methods.items()
    }


def _ranking_of_all(blocks: Sequence[Scores], wanted: str | None) -> str:
    """The wanted metric, or else a block's preferred one, that every reference has."""
    common = set.intersection(*({metric.name for metric in each.metrics} for each in blocks))
    usable = [x.name for x in blocks[0].metrics if x.name in common and x.better != "neither"]
    if not usable:
        raise InputError("these results have no metric in common. Score them alike")
    choices = [wanted, *(ranking.ranked(each, None).rank_by for each in blocks)]
    return next((name for name in choices if name in usable), usable[0])


def _notes_on_fits(results: Sequence[Stored], settings: Settings) -> list[str]:
    levels = {each.scores.settings.confidence for each in results}
    if not settings.align or settings.summary_only or levels == {settings.confidence}:
        return []
    return ["--confidence does not change a fit's own uncertainty, which is as it was scored."]


def _notes_on_versions(results: Sequence[Stored]) -> list[str]:
    def order(version: str) -> list[int]:
        return list(map(int, re.findall(r"\d{1,9}", version)))

    notes = []
    for age, is_of_age in (("an earlier", operator.lt), ("a later", operator.gt)):
        others = [
            f"{each.stem} ({each.version})"
            for each in results
            if each.version and is_of_age(order(each.version), order(__version__))
        ]
        if others:
            notes.append(
                f"Scored by {age} version than {__version__}: {a_few(others)}. Numbers and the "
                "reference's digest may have moved, so score with one version before you publish."
            )
    return notes
