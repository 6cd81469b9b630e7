"""The entry point of `posebench convert`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from posebench_cli.arrays import Ints
from posebench_cli.checks import failed_queries, suite, upload
from posebench_cli.findings import Code, Finding, InputError, counted
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching import clocks
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.scoring.load import confidences, matched_scenes, scenes, sources
from posebench_cli.scoring.load.sources import QueriesLike
from posebench_cli.settings import DEFAULTS, Settings

_STAMPED_BY_ORDER = (
    "has no times, so each stamp is the image's place in the order of the names. Files that lack "
    "different images agree only if they are converted with the same --queries"
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Conversion:
    poses: PoseSet
    warnings: Sequence[Finding]

    def __repr__(self) -> str:
        poses = counted(len(self.poses.names), "pose")
        return f"<Conversion: {poses}, {counted(len(self.warnings), 'warning')}>"


def convert(
    source: PosesLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    timed: bool = False,
) -> Conversion:
    """The poses to write: with `queries`, the listed ones under the listed names.

    `timed` makes a trajectory of them: valid poses only, in the order of their times.
    """
    has_lists = bool(sources.labelled_lists(queries))
    uploaded = settings.dataset.uploaded
    if scenes.has_scenes(source):
        raise InputError("convert writes one file. Run it for each scene")
    if uploaded and not has_lists:
        raise InputError(f"--benchmark {settings.benchmark} needs its query lists, as --queries")
    (scene,) = matched_scenes.load(None, [source], queries, settings)
    confidences.check([scene], settings)
    (run,) = scene.runs
    poses = run.submission
    warnings = [*poses.warnings, *scene.warnings, *suite.of_submission(poses, settings)]
    if poses.sub_models is not None:
        message = "holds several models, each in its own frame. Only the largest is written"
        warnings.append(Finding(Code.SEVERAL_MODELS, message, poses.source))
    if has_lists:
        warnings += run.warnings
        warnings += failed_queries.unknown_names(run)
        warnings += failed_queries.missing_queries(scene.queries, run)
    # A server or evo cannot read a NaN, and a query without a line fails just the same.
    kept = np.flatnonzero(run.unaligned.valid if uploaded or timed else ~run.missing)
    if not has_lists:
        kept = kept[np.argsort(run.rows[kept])]
    names = [scene.queries.names[query] for query in kept.tolist()]
    if uploaded:
        names = _base_names(names)
    poses = replace(poses.only(run.rows[kept]), names=names, sub_models=None)
    if uploaded:
        poses = replace(poses, confidences=None)  # The server takes no further column.
    if timed:
        if clocks.stamps_of(poses) is None and poses.named:
            warnings.append(Finding(Code.PAIRED_BY_ORDER, _STAMPED_BY_ORDER, poses.source))
        poses = _in_time(poses, kept)
    return Conversion(poses=poses, warnings=warnings)


def _base_names(names: Sequence[str]) -> list[str]:
    found = list(map(upload.NAME_RULES[upload.BASE_NAMES], names))
    repeated = [name for name, count in Counter(found).items() if count > 1]
    if repeated:
        raise InputError(
            f"two queries have the base name {repeated[0]!r}. Are these the right lists?"
        )
    return found


def _in_time(poses: PoseSet, places: Ints) -> PoseSet:
    """Sorted by time. Without any stamps, a pose's place among the queries is its time."""
    times_s = poses.times_s
    if times_s is None:
        stamps = clocks.stamps_of(poses)
        if stamps is None:
            times_s = places.astype(float)
        elif stamps.are_dates:
            times_s = stamps.values / stamps.units[0]
        else:
            times_s = stamps.values.astype(float)
    return replace(poses, times_s=times_s).only(np.argsort(times_s, kind="stable"))
