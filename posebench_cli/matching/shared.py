"""What methods share: which run stands beside which, and the queries of `--only-submitted`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posebench_cli.arrays import Bools
from posebench_cli.findings import Code, Finding, InputError, counted
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.settings import Settings

_ENOUGH_SHARED = 10
"""Fewer shared queries will do only if they are half of what the smallest run has."""


def partners(runs: Sequence[Estimates]) -> list[list[Estimates]]:
    """For each run, one run of each method that is not lost; of its own method, itself if it can.

    One run stands for each method, since all the runs together share hardly a keyframe.
    """
    turns = {}
    by_method: dict[int, list[Estimates]] = {}
    for run in sorted(runs, key=_content):
        if not run.is_lost:
            turns[run] = len(by_method.setdefault(run.method, []))
            by_method[run.method].append(run)
    return [[own[turns.get(run, 0) % len(own)] for own in by_method.values()] for run in runs]


def _content(run: Estimates) -> tuple[bytes, float]:
    """An order that no file name decides. Runs with the same stamps get the same place in it."""
    return (run.rows < 0).tobytes(), float(np.nansum(np.abs(run.unaligned.centres)))


def only_submitted(
    scene: MatchedScene, are_lost: Sequence[bool], settings: Settings
) -> MatchedScene:
    """Each run on the queries for which it and the other methods have a line.

    Methods with equally many runs are paired run by run, and a trajectory's runs choose their own
    stamps. Otherwise all runs have a say. A lost run would leave the others next to nothing, so it
    has none, and fails what it lacks.
    """
    runs = [replace(run, is_lost=lost) for run, lost in zip(scene.runs, are_lost, strict=True)]
    run_counts = Counter(run.method for run in runs)
    are_alike = len(set(run_counts.values())) == 1
    if are_alike and (len(run_counts) > 1 or scene.is_trajectory):
        choosers = partners(runs)
    else:
        choosers = [[run for run in runs if not run.is_lost]] * len(runs)
    shared = [_shared(run, own, settings) for run, own in zip(runs, choosers, strict=True)]
    kept = np.flatnonzero(np.any(shared, axis=0))
    warnings = list(scene.warnings)
    if not len(kept):
        cause = f"--only-submitted leaves out the scene {scene.name}, since a method lacks it"
        warnings.append(Finding(Code.MISSING_SCENE, cause))
    return replace(
        scene,
        queries=scene.queries[kept],
        runs=[run.among(own)[kept] for run, own in zip(scene.runs, shared, strict=True)],
        left_out=len(scene.queries.names) - len(kept),
        warnings=warnings,
    )


def _shared(run: Estimates, choosers: Sequence[Estimates], settings: Settings) -> Bools:
    if not choosers:
        return run.rows >= 0 if (run.rows >= 0).any() else run.counted
    submitted = np.array([each.rows >= 0 for each in choosers])
    shared = np.asarray(submitted.all(axis=0))
    sizes = submitted.sum(axis=1)
    least = np.clip(sizes.min() // 2, 3 if settings.align else 2, _ENOUGH_SHARED)
    is_too_few = shared.sum() < min(least, len(shared))
    # A method that lacks the whole scene leaves nothing to rank on.
    if is_too_few and len(choosers) > 1 and sizes.min():
        sources = " and ".join(each.submission.source for each in choosers)
        raise InputError(
            f"--only-submitted: {sources} share {counted(int(shared.sum()), 'pose')}, which is too "
            "few to compare them. Score them without this option"
        )
    return shared
