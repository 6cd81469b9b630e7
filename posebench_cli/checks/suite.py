"""The one set of checks. `check` lists what they find as faults, and the others warn of it."""

import numpy as np

from posebench_cli.checks import coverage, model, numbers
from posebench_cli.checks.conventions import diagnose
from posebench_cli.checks.offset import constant_offset
from posebench_cli.findings import Finding
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings


def of_submission(submission: PoseSet, settings: Settings) -> list[Finding]:
    """What its numbers show by themselves."""
    return [
        *coverage.invalid_poses(submission, np.flatnonzero(~submission.cam_from_world.valid)),
        *numbers.quaternion_lengths(submission, "--convention"),
        *numbers.digits(submission, settings),
    ]


def of_reference(reference: PoseSet, settings: Settings) -> list[Finding]:
    return [
        *numbers.quaternion_lengths(reference, "--reference-convention"),
        *numbers.digits(reference, settings),
        *model.far_poses(reference),
    ]


def of_agreement(scene: MatchedScene, run: Estimates, settings: Settings) -> list[Finding]:
    """One cause for errors that all poses share."""
    if found := diagnose(scene, run, settings):
        return found
    offset = constant_offset(scene, run, settings)
    return [] if offset and numbers.digits(run.submission, settings) else offset


def warnings(scene: MatchedScene, run: Estimates, settings: Settings) -> list[Finding]:
    """Where `check` lists each missing query, a score needs only the likely mistakes."""
    found = [*run.submission.warnings, *run.warnings]
    if not run.submission.names:
        return found
    found += of_submission(run.submission, settings)
    if run.missing.any() or scene.left_out:
        found += [*coverage.unknown_names(run), *coverage.missing_folders(scene.queries, run)]
    return found + of_agreement(scene, run, settings)
