"""Why queries fail before any error is measured."""

from collections import Counter

import numpy as np

from posebench_cli.arrays import Ints
from posebench_cli.findings import Code, Finding, counted
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries
from posebench_cli.names import folder
from posebench_cli.records.pose_set import PoseSet


def invalid_poses(submission: PoseSet, rows: Ints) -> list[Finding]:
    cause = "a NaN, an infinity, an empty cell or a zero quaternion"
    if submission.confidences is not None and np.isnan(submission.confidences[rows]).any():
        cause = f"no finite confidence, or with {cause}"
    message = f"{counted(len(rows), 'invalid pose')}, with {cause}"
    return submission.finding(Code.INVALID, message, rows)


def unknown_names(run: Estimates) -> list[Finding]:
    rows = np.array(run.unknown_rows, dtype=int)
    message = f"no image matches {counted(len(rows), 'name')}. Look for a wrong folder or a typo"
    return run.submission.finding(Code.UNMATCHED, message, rows)


def missing_queries(queries: Queries, run: Estimates) -> list[Finding]:
    """A finding for each folder."""
    findings = []
    for name, (lacking, total) in _missing_by_folder(queries, run).items():
        place = f" in {name}/" if name else ""
        message = f"{len(lacking):,} of {counted(total, 'query', 'queries')}{place} missing"
        if len(lacking) == total and not queries.groups:
            message += ". If they are not meant to be scored, list those that are with --queries"
        findings.append(
            Finding(Code.MISSING, message, run.submission.source, examples=tuple(lacking))
        )
    return findings


def missing_folders(queries: Queries, run: Estimates) -> list[Finding]:
    by_folder = _missing_by_folder(queries, run)
    whole = {name: total for name, (lacking, total) in by_folder.items() if len(lacking) == total}
    if not whole:
        return []
    message = (
        f"has no line for any image of {counted(len(whole), 'folder')}, which fails "
        f"{counted(sum(whole.values()), 'query', 'queries')}. If they are not meant to be "
        "scored, list the images that are with --queries"
    )
    folders = tuple(f"{name or '.'}/" for name in whole)
    return [Finding(Code.MISSING_FOLDER, message, run.submission.source, examples=folders)]


def _missing_by_folder(queries: Queries, run: Estimates) -> dict[str, tuple[list[str], int]]:
    """For each folder that lacks estimates: those images, and its number of queries."""
    lacking: dict[str, list[str]] = {}
    for row in np.flatnonzero(run.counted & (run.rows < 0)).tolist():
        lacking.setdefault(folder(queries.names[row]), []).append(queries.names[row])
    if not lacking:
        return {}
    totals = Counter(map(folder, queries.names))
    return {name: (images, totals[name]) for name, images in lacking.items()}
