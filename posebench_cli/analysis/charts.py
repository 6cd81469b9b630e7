"""Which curves and trajectories a figure has. They come from the methods' errors alone."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from posebench_cli.analysis import curves, shown_metrics, tracks
from posebench_cli.analysis.method_estimates import Estimator, all_layouts, estimators
from posebench_cli.errors.layout import Layout
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import InputError, a_few, counted
from posebench_cli.results import quantities
from posebench_cli.results.charts import Charts, Trajectory
from posebench_cli.results.curves import GroupCurves
from posebench_cli.results.quantities import Quantity
from posebench_cli.results.scores import Method, Scores

MAX_TRAJECTORIES = 12
MAX_GROUPS = 15
"""More panels than these cannot be read on one page."""
MAX_BANDS = 8
MAX_BANDS_IN_A_GRID = 3
"""With more methods than these, the bands would hide the curves."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Subject:
    """What is to be drawn of the result against one reference."""

    scores: Scores
    title: str = ""
    named_groups: Mapping[str, str] = field(default_factory=dict)
    """The titles of the groups that the user chose, by group."""
    labels: Collection[str]

    @cached_property
    def methods(self) -> dict[str, Estimator]:
        every = {label: own.errors for label, own in self.scores.methods.items() if own.errors}
        found = estimators(every, self.scores.settings)
        return {label: method for label, method in found.items() if label in self.labels}

    @cached_property
    def layouts(self) -> list[Layout]:
        every = all_layouts({label: method.errors for label, method in self.methods.items()})
        return [layout for layout in every if len(layout)]

    def title_of(self, group: str) -> str:
        """A total says how it treats the scenes. Without scenes it needs no title."""
        scenes = counted(len(self.layouts), "scene")
        totals = {MEAN: f"Mean over {scenes}", ALL: f"{scenes} pooled"}
        if len(self.layouts) == 1:
            totals = dict.fromkeys(totals, self.scores.titles.get(self.layouts[0].group, ""))
        own = self.named_groups.get(group) or totals.get(group, self.scores.titles.get(group, ""))
        if not own and len(self.named_groups) > 1:
            own = "All"
        return ": ".join(filter(None, [self.title, own]))


def for_plot(subjects: Sequence[Subject], order: Sequence[str] = ()) -> Charts:
    """Each scene has its panels if they all fit a page. Else the curves are those of the total."""
    for subject in subjects:
        _require_errors(subject.scores)
    scenes = [
        (each, layout) for each in subjects if _shows_paths(each.scores) for layout in _paths(each)
    ]
    curved = [each for each in subjects if _shows_curves(each.scores)]
    groups = [(each, group) for each in curved for group in _groups(each, with_scenes=True)]
    if len(groups) > MAX_GROUPS or len(scenes) > 1:
        groups = [(each, group) for each in curved for group in _groups(each, with_scenes=False)]
    omissions = [
        _omission(scenes, MAX_TRAJECTORIES, "scenes"),
        _omission(groups, MAX_GROUPS, "groups"),
    ]
    most_bands = MAX_BANDS if len(groups) == 1 else MAX_BANDS_IN_A_GRID
    charts = Charts(
        places=_places(subjects, order),
        trajectories=[_trajectory(each, layout) for each, layout in scenes[:MAX_TRAJECTORIES]],
        groups=[
            _curves(x, group, _plotted_errors(x.scores), most_bands)
            for x, group in groups[:MAX_GROUPS]
        ],
        omission=next(filter(None, omissions), ""),
    )
    if not scenes and not any(x.of_pairs or x.of_images or x.of_confidences for x in charts.groups):
        raise InputError("--plot: these groups have no curve. Name whole scenes with --groups")
    return charts


def for_report(scores: Scores, labels: Collection[str], order: Sequence[str] = ()) -> Charts:
    """Every trajectory, and every kind of curve for the headline's group."""
    subject = Subject(scores=scores, labels=labels)
    errors = []
    scenes = []
    if shown_metrics.shows_absolute_errors(scores):
        errors = quantities.measured(scores, *labels)
        scenes = _paths(subject)
    return Charts(
        places=_places([subject], order),
        trajectories=[_trajectory(subject, layout) for layout in scenes],
        groups=[_curves(subject, scores.headline_group, errors, MAX_BANDS)],
    )


def _require_errors(scores: Scores) -> None:
    if scores.settings.summary_only:
        raise InputError(
            "--plot needs the errors of single images, which a secret result lacks. "
            "Score it again without --summary-only"
        )
    lacking = [label for label, method in scores.methods.items() if not _can_be_drawn(method)]
    if lacking:
        raise InputError(
            f"--plot: an earlier version stored {a_few(lacking)} without what a figure needs. "
            "Score again with this version"
        )


def _can_be_drawn(method: Method) -> bool:
    """The rows of an earlier version give curves of accuracy, but neither paths nor pairs."""
    if method.errors is None:
        return False
    needs_more = any(name.startswith(("ate_rmse", "pair_auc")) for name in method.metric_names)
    return not (method.errors.wording and needs_more)


def _places(subjects: Sequence[Subject], order: Sequence[str]) -> dict[str, int]:
    """A method that is not drawn keeps its place, so that no other's colour changes."""
    every = dict.fromkeys([*order, *(label for x in subjects for label in x.scores.methods)])
    drawn = {label for subject in subjects for label in subject.labels}
    return {label: place for place, label in enumerate(every) if label in drawn}


def _has(scores: Scores, kind: str) -> bool:
    return any(metric.kind == kind for metric in scores.metrics)


def _shows_paths(scores: Scores) -> bool:
    return _has(scores, "ate_rmse") and shown_metrics.shows_absolute_errors(scores)


def _shows_curves(scores: Scores) -> bool:
    has_confidences = any(metric.panel == "confidence" for metric in scores.metrics)
    return has_confidences or _has(scores, "pair_auc") or not _shows_paths(scores)


def _plotted_errors(scores: Scores) -> list[Quantity]:
    """None beside trajectories or pairs. Else the kind that ranks, or else the first there is."""
    if _has(scores, "ate_rmse") or _has(scores, "pair_auc"):
        return []
    every = quantities.measured(scores, *scores.methods)
    in_pixels = [each for each in every if each == quantities.pixels(scores.settings)]
    of_pose = [each for each in every if each not in in_pixels]
    is_ranked_by_pose = any(each.column in scores.ranking.errors for each in of_pose)
    return of_pose if is_ranked_by_pose or not in_pixels else in_pixels


def _paths(subject: Subject) -> list[Layout]:
    """The scenes that the user chose, or else all. A total has no path."""
    by_group = {layout.group: layout for layout in subject.layouts if layout.path is not None}
    chosen = [by_group[group] for group in subject.named_groups if group in by_group]
    return (chosen or list(by_group.values())) if _has(subject.scores, "ate_rmse") else []


def _groups(subject: Subject, with_scenes: bool) -> list[str]:
    if subject.named_groups:
        return list(subject.named_groups)
    scenes = [layout.group for layout in subject.layouts]
    total = subject.scores.headline_group
    return [*scenes, total] if with_scenes and len(scenes) > 1 else [total]


def _omission(wanted: Sequence[object], most: int, noun: str) -> str:
    return f"The first {most} of {len(wanted)} {noun}" if len(wanted) > most else ""


def _trajectory(subject: Subject, scene: Layout) -> Trajectory:
    return tracks.of_scene(subject.scores, subject.methods, scene, subject.title_of(scene.group))


def _curves(
    subject: Subject, group: str, errors: Sequence[Quantity], most_bands: int
) -> GroupCurves:
    scores = subject.scores
    methods = subject.methods
    has_bands = not scores.settings.no_intervals and len(methods) <= most_bands
    of_images = (curves.of_images(scores, methods, each, group, has_bands) for each in errors)
    is_absolute = shown_metrics.shows_absolute_errors(scores)
    return GroupCurves(
        title=subject.title_of(group),
        settings=scores.settings,
        of_pairs=curves.of_pairs(scores, methods, group),
        of_images=list(filter(None, of_images)),
        of_confidences=curves.of_confidences(scores, methods, group) if is_absolute else None,
    )
