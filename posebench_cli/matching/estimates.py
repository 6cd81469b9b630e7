"""A submission laid against the queries: one estimate a query, or the reason for none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.findings import Code, Finding, InputError, counted
from posebench_cli.geometry.poses import Poses, Similarity
from posebench_cli.matching import by_time, clocks
from posebench_cli.matching.by_name import Matcher
from posebench_cli.matching.queries import Queries, in_order
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import DEFAULTS, Settings, spell_option


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimates:
    """One run of one method. The arrays have an entry a query."""

    submission: PoseSet
    rows: Ints
    """Of the submission, or -1."""
    coverage: float | None = None
    """If the queries are the poses matched by time: their share of the reference's duration."""
    unknown_rows: Sequence[int] = ()
    """Of the submission: those that name no image of the reference at all."""
    ref_from_submission: Similarity | None = None
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()

    def __getitem__(self, positions: Ints) -> "Estimates":
        return replace(self, rows=self.rows[positions])

    @property
    def counted(self) -> Bools:
        """False for a moment that only another run's trajectory has."""
        return (self.rows >= 0) | (self.coverage is None)

    @cached_property
    def sub_models(self) -> Ints:
        """-1 where there is no line."""
        known = self.submission.sub_models
        return np.where(self.rows < 0, -1, 0 if known is None else known[self.rows])

    @cached_property
    def as_submitted(self) -> Poses:
        """`cam_from_world`, each in its own sub-model's frame; NaN if it is absent or invalid."""
        return self._poses(self.rows >= 0)

    @cached_property
    def unaligned(self) -> Poses:
        """Those of the largest sub-model, since the others are in other frames."""
        return (
            self._poses(self.sub_models == 0) if (self.sub_models > 0).any() else self.as_submitted
        )

    @cached_property
    def cam_from_world(self) -> Poses:
        """As they are scored."""
        fit = self.ref_from_submission
        return fit.move(self.unaligned) if fit else self.unaligned

    @property
    def missing(self) -> Bools:
        return self.counted & (self.sub_models != 0)

    @property
    def invalid(self) -> Bools:
        return (self.sub_models == 0) & ~self.unaligned.valid

    @property
    def extra(self) -> int:
        return len(self.submission.names) - int(np.count_nonzero(np.bincount(self.rows + 1)[1:]))

    @property
    def has_cameras(self) -> bool:
        return any(self.submission.cameras or ())

    def _poses(self, kept: Bools) -> Poses:
        return self.submission.cam_from_world.take(np.where(kept, self.rows, -1))


def lay_out(
    submissions: Sequence[PoseSet], reference: PoseSet, queries: Queries, settings: Settings
) -> tuple[Queries, list[Estimates]]:
    """Against a trajectory, the queries narrow to the poses that some submission matches."""
    reference_s, own_s = _clock(submissions, reference, settings)
    is_posed = reference.cam_from_world.valid[queries.images].any()
    all_timed = bool(submissions) and len(own_s) == len(set(submissions))
    if reference.times_s is not None and is_posed and all_timed:
        return _against_trajectory(submissions, reference, queries, reference_s, own_s, settings)
    return queries, [
        _one_a_query(each, reference, queries, reference_s, own_s.get(each), settings)
        for each in submissions
    ]


def _clock(
    submissions: Sequence[PoseSet], reference: PoseSet, settings: Settings
) -> tuple[Floats, dict[PoseSet, Floats]]:
    """The times in seconds of the reference, and of each submission that is matched by them."""
    # Two sets of images that are both named by numbers match by name.
    timed = [x for x in submissions if x.times_s is not None or reference.times_s is not None]
    of_reference = clocks.stamps_of(reference) if timed else None
    stamps = {each: found for each in timed if of_reference and (found := clocks.stamps_of(each))}
    if of_reference is None or not stamps:
        _refuse_clock_options(submissions, settings)
        return np.empty(0), {}
    clock = clocks.common(of_reference, list(stamps.values()), timed[0].source, settings)
    return clock.reference_s, dict(zip(stamps, clock.submissions_s, strict=True))


def _refuse_clock_options(submissions: Sequence[PoseSet], settings: Settings) -> None:
    sources = [submission.source for submission in submissions if submission.names]
    for name in ("time_offset", "max_time_diff"):
        if sources and getattr(settings, name) != getattr(DEFAULTS, name):
            raise InputError(
                f"{sources[0]}: {spell_option(name)} has no effect, since the two sides do not "
                "both have timestamps"
            )


def _one_a_query(
    submission: PoseSet,
    reference: PoseSet,
    queries: Queries,
    times: Floats,
    stamps: Floats | None,
    settings: Settings,
) -> Estimates:
    absent = Estimates(submission=submission, rows=np.full(len(queries.names), -1))
    if not submission.names:
        return absent
    indexed = (
        submission.named and submission.times_s is None and all(map(str.isdigit, submission.names))
    )
    if not (submission.named and (reference.named or indexed)):
        return _by_order(absent, reference, queries)
    if stamps is None:
        return _by_name(absent, reference, queries)
    positions, taken = by_time.nearest(times[queries.images], stamps, settings.max_time_diff)
    rows = absent.rows.copy()
    rows[positions] = taken
    return replace(
        absent, rows=rows, faults=_no_stamp(submission, times, stamps, len(taken), settings)
    )


def _by_name(absent: Estimates, reference: PoseSet, queries: Queries) -> Estimates:
    submission, anywhere = absent.submission, Matcher(reference.names)
    found = Matcher(reference.names, queries.images).match(submission)
    row_of_image = np.full(len(reference.names), -1)
    row_of_image[found.images[found.images >= 0]] = np.flatnonzero(found.images >= 0)
    unmatched = np.flatnonzero(found.images < 0).tolist()
    return replace(
        absent,
        rows=row_of_image[queries.images],
        unknown_rows=[row for row in unmatched if not anywhere.knows(submission.names[row])],
        warnings=found.warnings,
        faults=found.faults,
    )


def _by_order(absent: Estimates, reference: PoseSet, queries: Queries) -> Estimates:
    """For a file without names: it must have a pose for each image, or for each query."""
    submission, everything = absent.submission, np.arange(len(reference.names))
    nameless, count = reference if submission.named else submission, len(submission.names)
    images = everything if count == len(everything) else queries.images
    if count != len(images):
        cause = (
            f"has {counted(count, 'pose')} and the reference {len(everything):,}. Without names in "
            f"{'the reference' if submission.named else 'it'}, they can be paired only if the "
            "counts agree. Start each line with its frame's index or name"
        )
        return replace(absent, faults=[Finding(Code.NO_MATCH, cause, submission.source)])

    def ordered(poses: PoseSet, rows: Ints) -> Ints:
        if nameless.is_trajectory or poses.is_trajectory or not poses.named:
            return in_order(poses, rows)
        # LLFF and its like list their photos with Python's `sorted`, where 10 comes before 9.
        return np.array(sorted(rows.tolist(), key=poses.names.__getitem__))

    row_of_image = np.full(len(everything), -1)
    row_of_image[ordered(reference, images)] = ordered(submission, np.arange(count))
    other = "sorted names" if submission.named or reference.named else "poses"
    message = f"has no names, so its poses are paired in order with the other side's {other}"
    note = Finding(Code.PAIRED_BY_ORDER, message, nameless.source)
    return replace(absent, rows=row_of_image[queries.images], warnings=[note])


def _against_trajectory(
    submissions: Sequence[PoseSet],
    reference: PoseSet,
    queries: Queries,
    reference_s: Floats,
    own_s: Mapping[PoseSet, Floats],
    settings: Settings,
) -> tuple[Queries, list[Estimates]]:
    # Motion capture drops out now and then; those moments have nothing to match.
    posed = np.flatnonzero(reference.cam_from_world.valid[queries.images])
    times, found, keys = reference_s[queries.images[posed]], [], []
    most = max(len(submission.names) for submission in submissions) + 1
    for submission in submissions:
        stamps = own_s[submission]
        positions, rows = by_time.associate(times, stamps, settings.max_time_diff)
        order = np.lexsort((stamps[rows], positions))
        positions, rows = positions[order], rows[order]
        if not len(stamps):  # An absent file misses every pose.
            positions, rows = np.arange(len(times)), np.full(len(times), -1)
        # Several stamps may take one reference pose, which is then a query that many times.
        keys.append(positions * most + np.arange(len(rows)) - np.searchsorted(positions, positions))
        found.append(
            Estimates(
                submission=submission,
                rows=rows,
                coverage=by_time.coverage(times, times[positions]) if len(stamps) else None,
                faults=_no_stamp(submission, times, stamps, len(rows), settings),
            )
        )
    union, laid_out = np.unique(np.concatenate(keys)), []
    for own, estimates in zip(keys, found, strict=True):
        rows = np.full(len(union), -1)
        rows[np.searchsorted(union, own)] = estimates.rows
        laid_out.append(replace(estimates, rows=rows))
    return replace(queries[posed[union // most]], origin="the poses matched by time"), laid_out


def _no_stamp(
    submission: PoseSet, times: Floats, stamps: Floats, matched: int, settings: Settings
) -> list[Finding]:
    if matched or not len(stamps):
        return []
    cause = by_time.why_no_match(times, stamps, settings.max_time_diff)
    return [Finding(Code.NO_MATCH, cause, submission.source)]
