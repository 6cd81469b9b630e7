"""Pair each query with a submitted pose: by time, by name or in order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Code, Finding, InputError, counted
from posebench_cli.matching import by_time, clocks, covered_time, trajectories
from posebench_cli.matching.by_name import Matcher
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries, in_order
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import DEFAULTS, Settings, spell_option


def lay_out(
    submissions: Sequence[PoseSet],
    reference: PoseSet,
    queries: Queries,
    settings: Settings,
    methods: Sequence[int] = (),
) -> tuple[Queries, list[Estimates]]:
    """Against a trajectory without lists, the queries narrow to the poses that some run matches.

    `methods` tells whose run each submission is, unless all are one method's.
    """
    reference_s, submissions_s = _clock(submissions, reference, settings)
    if reference_s is not None:
        queries = replace(queries, times_s=reference_s[queries.images])
    is_posed = reference.cam_from_world.valid[queries.images]
    has_timeline = reference.times_s is not None and is_posed.any() and not queries.is_listed
    if settings.interpolate:
        _require_two_trajectories(submissions, submissions_s, reference, queries)
    methods = methods or [0] * len(submissions)
    runs = []
    for submission, own_s, method in zip(submissions, submissions_s, methods, strict=True):
        no_rows = np.full(len(queries.names), -1)
        run = Estimates(submission=submission, rows=no_rows, times_s=own_s, method=method)
        if own_s is None or not has_timeline:
            run = _one_a_query(run, reference, queries, settings)
        runs.append(run)
    if runs and has_timeline:
        # Motion capture drops out now and then; those moments have nothing to match.
        posed = np.flatnonzero(is_posed)
        runs = [run[posed] for run in runs]
        return trajectories.lay_out(runs, reference, queries[posed], settings)
    return queries, [replace(run, coverage=_coverage(run, reference, queries)) for run in runs]


def _clock(
    submissions: Sequence[PoseSet], reference: PoseSet, settings: Settings
) -> tuple[Floats | None, list[Floats | None]]:
    """The times in seconds of the reference, and of each submission that is matched by them.

    Each submission is set against the reference by itself, so that none decides another's unit.
    """
    # Two sets of images that are both named by numbers match by name.
    are_timed = [reference.times_s is not None or each.times_s is not None for each in submissions]
    of_reference = clocks.stamps_of(reference) if any(are_timed) else None
    submissions_s: list[Floats | None] = []
    readings = {}
    for submission, is_timed in zip(submissions, are_timed, strict=True):
        own = clocks.stamps_of(submission) if is_timed else None
        if of_reference is None or own is None:
            submissions_s.append(None)
            continue
        clock = clocks.common(of_reference, own, submission.source, settings)
        submissions_s.append(clock.own_s)
        readings[submission.source] = clock
    if not readings:
        _refuse_clock_options(submissions, settings)
        return reference.times_s, submissions_s
    return _agreed_times_s(readings, settings), submissions_s


def _agreed_times_s(readings: Mapping[str, clocks.Clock], settings: Settings) -> Floats:
    """The reference's times, in the one unit under which the submissions match it."""
    agreed = None
    for source, (reference_s, own_s) in readings.items():
        if not len(by_time.associate(reference_s, own_s, settings.max_time_diff)[0]):
            continue
        if agreed is not None and not np.array_equal(agreed, reference_s):
            raise InputError(
                f"{source}: its stamps suggest another unit of time for the reference than the "
                "other submissions do. Give the unit in the reference's header, as in "
                "`# timestamp[ms] tx ty tz qx qy qz qw` or `timestamp[s]`"
            )
        agreed = reference_s
    return next(iter(readings.values())).reference_s if agreed is None else agreed


def _require_two_trajectories(
    submissions: Sequence[PoseSet],
    submissions_s: Sequence[Floats | None],
    reference: PoseSet,
    queries: Queries,
) -> None:
    if reference.times_s is None:
        raise InputError(f"{reference.source}: --interpolate needs a trajectory with timestamps")
    if queries.is_listed:
        raise InputError(
            "--interpolate scores at the submission's stamps, so it cannot go with a list of "
            "queries. --align-on and --by take lists of stamps"
        )
    for submission, own_s in zip(submissions, submissions_s, strict=True):
        if own_s is None:
            raise InputError(f"{submission.source}: --interpolate needs timestamps. Try --times")


def _refuse_clock_options(submissions: Sequence[PoseSet], settings: Settings) -> None:
    sources = [submission.source for submission in submissions if submission.names]
    if not sources:
        return
    for name in ("time_offset", "max_time_diff"):
        if getattr(settings, name) != getattr(DEFAULTS, name):
            raise InputError(
                f"{sources[0]}: {spell_option(name)} has no effect, since the two sides do not "
                "both have timestamps"
            )


def _coverage(run: Estimates, reference: PoseSet, queries: Queries) -> float:
    valid = run.unaligned.valid
    if not valid.any():
        return 0.0
    if queries.is_listed or (run.times_s is None and not reference.is_trajectory):
        return float(valid.mean())
    times_s = queries.times_s
    if times_s is None or run.times_s is None:
        times_s = covered_time.UNTIMED_STEP_S * np.arange(len(valid))
    order = np.argsort(times_s, kind="stable")
    times_s = times_s[order]
    matched = np.flatnonzero(run.rows[order] >= 0)
    rows = np.arange(len(matched))
    truth = reference.cam_from_world[queries.images[order]]
    own_s = times_s[matched]
    answers = covered_time.answers(times_s, truth, matched, rows, own_s, valid[order][matched])
    return float(np.mean(answers >= 0))


def _one_a_query(
    absent: Estimates, reference: PoseSet, queries: Queries, settings: Settings
) -> Estimates:
    submission = absent.submission
    own_s = absent.times_s
    if not submission.names:
        return absent
    has_indices = submission.times_s is None and all(map(str.isdigit, submission.names))
    can_be_looked_up = reference.named or has_indices or own_s is not None
    if not (submission.named and can_be_looked_up):
        return _by_order(absent, reference, queries)
    if own_s is None or queries.times_s is None:
        return _by_name(absent, reference, queries)
    positions, taken = by_time.nearest(queries.times_s, own_s, settings.max_time_diff)
    rows = absent.rows.copy()
    rows[positions] = taken
    faults = [] if len(taken) else [trajectories.no_match(absent, queries.times_s, settings)]
    return replace(absent, rows=rows, faults=faults)


def _by_name(absent: Estimates, reference: PoseSet, queries: Queries) -> Estimates:
    submission = absent.submission
    found = Matcher(reference.names, queries.images).match(submission)
    row_of_image = np.full(len(reference.names), -1)
    matched = np.flatnonzero(found.images >= 0)
    row_of_image[found.images[matched]] = matched
    unmatched = np.flatnonzero(found.images < 0).tolist()
    anywhere = Matcher(reference.names)
    return replace(
        absent,
        rows=row_of_image[queries.images],
        unknown_rows=[row for row in unmatched if not anywhere.knows(submission.names[row])],
        warnings=found.warnings,
        faults=found.faults,
    )


def _by_order(absent: Estimates, reference: PoseSet, queries: Queries) -> Estimates:
    """For a file without names: it must have a pose for each image, or for each query."""
    submission = absent.submission
    everything = np.arange(len(reference.names))
    nameless = reference if submission.named else submission
    count = len(submission.names)
    images = everything if count == len(everything) else queries.images
    if count != len(images):
        cause = (
            f"has {counted(count, 'pose')} and the reference {len(everything):,}. Without names in "
            f"{'the reference' if submission.named else 'it'}, they can be paired only if the "
            "counts agree. "
        )
        if submission.times_s is not None and reference.is_trajectory:
            cause += "Give the reference's stamps with --times"
        else:
            cause += "Start each line with its frame's index or name"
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
