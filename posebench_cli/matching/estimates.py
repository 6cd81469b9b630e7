"""A submission laid against the queries: one estimate a query, or the reason for none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from posebench_cli.arrays import Bools, Ints
from posebench_cli.findings import Finding, counted
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching.by_name import Matcher
from posebench_cli.matching.queries import Queries
from posebench_cli.records.names import folder
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings, convention_words


@dataclass(frozen=True, eq=False)
class Estimates:
    rows: Ints
    """For each query its row of the submission, or -1."""
    cam_from_world: Poses
    """For each query; NaN where it is missing or invalid."""
    extra: int
    unknown_rows: Ints
    """Those of the extra rows that name no image of the reference at all."""
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()

    @property
    def missing(self) -> Bools:
        return self.rows < 0

    @property
    def invalid(self) -> Bools:
        return ~self.missing & ~self.cam_from_world.valid

    def only(self, kept: Bools) -> "Estimates":
        return replace(self, rows=self.rows[kept], cam_from_world=self.cam_from_world[kept])


def lay_out(
    submission: PoseSet, reference: PoseSet, queries: Queries, settings: Settings
) -> Estimates:
    found = Matcher(reference.names, queries.images).match(submission)
    unmatched, anywhere = np.flatnonzero(found.images < 0).tolist(), Matcher(reference.names)
    row_of_image = np.full(len(reference.names), -1)
    row_of_image[found.images[found.images >= 0]] = np.flatnonzero(found.images >= 0)
    rows = row_of_image[queries.images]
    given = rows >= 0
    numbers = np.full((len(rows), 7), np.nan)
    numbers[given] = (
        submission.read_as(convention_words(settings.convention)).poses_at(rows[given]).rows
    )
    return Estimates(
        rows,
        Poses(numbers[:, :4], numbers[:, 4:]),
        len(submission.names) - int(given.sum()),
        np.array(
            [row for row in unmatched if not anywhere.knows(submission.names[row])], dtype=int
        ),
        [*submission.warnings, *found.warnings],
        found.faults,
    )


def missing_by_folder(names: Sequence[str], missing: Bools) -> dict[str, tuple[list[str], int]]:
    """For each folder that lacks estimates: those images, and its number of queries."""
    lacking: dict[str, list[str]] = {}
    for row in np.flatnonzero(missing).tolist():
        lacking.setdefault(folder(names[row]), []).append(names[row])
    totals = Counter(map(folder, names if lacking else ()))
    return {name: (images, totals[name]) for name, images in lacking.items()}


def explain_failures(submission: PoseSet, queries: Queries, found: Estimates) -> list[Finding]:
    """Why queries fail before any error is measured."""
    findings = invalid_poses(submission, found.rows[found.invalid])
    if found.missing.any():
        findings += unknown_names(submission, found.unknown_rows)
    by_folder = missing_by_folder(queries.names, found.missing)
    whole = {name: total for name, (lacking, total) in by_folder.items() if len(lacking) == total}
    if whole:
        message = (
            f"has no line for any image of {counted(len(whole), 'folder')}, which fails "
            f"{counted(sum(whole.values()), 'query', 'queries')}. If they are not meant to be "
            "scored, list the images that are with --queries"
        )
        folders = tuple(f"{name or '.'}/" for name in whole)
        findings.append(Finding("missing_folder", message, submission.source, examples=folders))
    return findings


def invalid_poses(submission: PoseSet, rows: Ints) -> list[Finding]:
    cause = "a NaN, an infinity, an empty cell or a zero quaternion"
    message = f"{counted(len(rows), 'invalid pose')}, with {cause}"
    return submission.finding("invalid", message, rows)


def unknown_names(submission: PoseSet, rows: Ints) -> list[Finding]:
    message = f"no image matches {counted(len(rows), 'name')}. Look for a wrong folder or a typo"
    return submission.finding("unmatched", message, rows)
