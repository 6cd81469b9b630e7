"""Pair each query with a submitted pose: by time, by name or in order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.errors.words import BY_TIME
from posebench_cli.findings import Code, Finding, InputError, counted
from posebench_cli.matching import by_time, clocks, timeline
from posebench_cli.matching.by_name import Matcher
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries, in_order
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import DEFAULTS, Settings, spell_option


def lay_out(
    submissions: Sequence[PoseSet], reference: PoseSet, queries: Queries, settings: Settings
) -> tuple[Queries, list[Estimates]]:
    """Against a trajectory without lists, the queries narrow to the poses that some run matches."""
    reference_s, own_s = _clock(submissions, reference, settings)
    if reference_s is not None:
        queries = replace(queries, times_s=reference_s[queries.images])
    elif reference.times_s is not None:
        queries = replace(queries, times_s=reference.times_s[queries.images])
    all_timed = bool(submissions) and len(own_s) == len(set(submissions))
    is_posed = reference.cam_from_world.valid[queries.images].any()
    if reference.times_s is not None and is_posed and all_timed and not queries.is_listed:
        return _against_trajectory(submissions, reference, queries, own_s, settings)
    runs = []
    for submission in submissions:
        run = _one_a_query(submission, reference, queries, own_s.get(submission), settings)
        runs.append(replace(run, coverage=_coverage(run, reference, queries)))
    return queries, runs


def _clock(
    submissions: Sequence[PoseSet], reference: PoseSet, settings: Settings
) -> tuple[Floats | None, dict[PoseSet, Floats]]:
    """The times in seconds of the reference, and of each submission that is matched by them."""
    # Two sets of images that are both named by numbers match by name.
    reference_has_times = reference.times_s is not None
    timed = [each for each in submissions if reference_has_times or each.times_s is not None]
    of_reference = clocks.stamps_of(reference) if timed else None
    stamps = {}
    if of_reference is not None:
        for submission in timed:
            if found := clocks.stamps_of(submission):
                stamps[submission] = found
    if of_reference is None or not stamps:
        _refuse_clock_options(submissions, settings)
        return None, {}
    clock = clocks.common(of_reference, list(stamps.values()), timed[0].source, settings)
    return clock.reference_s, dict(zip(stamps, clock.submissions_s, strict=True))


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
    if queries.is_listed or (queries.times_s is None and not reference.is_trajectory):
        return float(valid.mean())
    times_s = queries.times_s
    if times_s is None:
        times_s = timeline.UNTIMED_STEP_S * np.arange(len(valid))
    order = np.argsort(times_s, kind="stable")
    matched = np.flatnonzero(run.rows[order] >= 0)
    return timeline.covered_share(times_s[order], matched, np.flatnonzero(valid[order][matched]))


def _one_a_query(
    submission: PoseSet,
    reference: PoseSet,
    queries: Queries,
    own_s: Floats | None,
    settings: Settings,
) -> Estimates:
    absent = Estimates(submission=submission, rows=np.full(len(queries.names), -1))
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
    faults = [] if len(taken) else [_no_stamp(submission, queries.times_s, own_s, settings)]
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


def _against_trajectory(
    submissions: Sequence[PoseSet],
    reference: PoseSet,
    queries: Queries,
    own_s: Mapping[PoseSet, Floats],
    settings: Settings,
) -> tuple[Queries, list[Estimates]]:
    # Motion capture drops out now and then; those moments have nothing to match.
    posed = queries[np.flatnonzero(reference.cam_from_world.valid[queries.images])]
    assert posed.times_s is not None
    times_s = posed.times_s
    matches = [_in_time(times_s, own_s[each], settings) for each in submissions]
    fullest = max((stamps for stamps, _ in matches), key=len)
    if not len(fullest):
        fullest = np.arange(len(times_s))
    # A run without any pose misses those of the fullest.
    unanswered = (fullest, np.full(len(fullest), -1))
    matches = [(stamps, rows) if len(stamps) else unanswered for stamps, rows in matches]
    # Several poses may take one stamp, which is then a query that many times. A query's key is
    # its stamp times `most`, plus the number of the run's earlier poses at that stamp.
    most = max(len(stamps) for stamps, _ in matches)
    keys = []
    for stamps, _ in matches:
        repeats = np.arange(len(stamps)) - np.searchsorted(stamps, stamps)
        keys.append(stamps * most + repeats)
    union = np.unique(np.concatenate(keys))
    stamp_of_query = union // most
    moments = timeline.moments(times_s)

    runs = []
    for submission, (stamps, rows), own_keys in zip(submissions, matches, keys, strict=True):
        positions = np.searchsorted(union, own_keys)
        run = _on_timeline(submission, times_s, stamps, rows, moments)
        laid_out = np.full(len(union), -1)
        laid_out[positions] = rows
        faults = []
        if submission.names and rows[0] < 0:
            faults.append(_no_stamp(submission, times_s, own_s[submission], settings))
        assert run.answers is not None
        runs.append(
            replace(
                run,
                rows=laid_out,
                own_queries=np.isin(union, own_keys),
                answers=np.where(run.answers >= 0, positions[run.answers], -1),
                faults=faults,
            )
        )
    matched = replace(
        posed[stamp_of_query],
        origin=BY_TIME,
        timeline=np.searchsorted(stamp_of_query, moments).clip(max=len(union) - 1),
        chosen_from=posed,
    )
    return matched, runs


def _in_time(times_s: Floats, own_s: Floats, settings: Settings) -> tuple[Ints, Ints]:
    """The reference's stamps that a run matches, in rising order, and its row for each."""
    if not len(own_s):
        return np.empty(0, int), np.empty(0, int)
    stamps, rows = by_time.associate(times_s, own_s, settings.max_time_diff)
    order = np.lexsort((own_s[rows], stamps))
    return stamps[order], rows[order]


def _on_timeline(
    submission: PoseSet, times_s: Floats, stamps: Ints, rows: Ints, moments: Ints
) -> Estimates:
    """The run by itself, with its matched poses as the queries."""
    run = Estimates(submission=submission, rows=rows)
    valid = np.flatnonzero(run.unaligned.valid)
    answers = timeline.nearest_poses(times_s, stamps)
    answers[timeline.dropped_frames(times_s, stamps)] = -1
    coverage = timeline.covered_share(times_s, stamps, valid)
    return replace(run, coverage=coverage, answers=answers[moments])


def _no_stamp(submission: PoseSet, times_s: Floats, own_s: Floats, settings: Settings) -> Finding:
    cause = by_time.why_no_match(times_s, own_s, settings.max_time_diff)
    return Finding(Code.NO_MATCH, cause, submission.source)
