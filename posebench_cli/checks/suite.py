"""The one set of checks. `check` lists what they find as faults, and the others warn of it."""

import numpy as np

from posebench_cli.checks import failed_queries, model, numbers, scale
from posebench_cli.checks.conventions import diagnose
from posebench_cli.checks.offset import beats_every_convention, constant_offset
from posebench_cli.findings import Finding
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings


def of_submission(submission: PoseSet, settings: Settings) -> list[Finding]:
    """What a submission's numbers show by themselves."""
    return [
        *failed_queries.invalid_poses(submission, np.flatnonzero(~submission.cam_from_world.valid)),
        *numbers.quaternion_lengths(submission),
        *numbers.digits(submission, settings),
    ]


def of_reference(reference: PoseSet, settings: Settings) -> list[Finding]:
    return [
        *numbers.quaternion_lengths(reference),
        *numbers.digits(reference, settings),
        *model.far_poses(reference),
    ]


def of_agreement(
    scene: MatchedScene, run: Estimates, settings: Settings, align_option: str = "--align"
) -> list[Finding]:
    """One cause for errors that all poses share. `align_option` is the command's own flag."""
    sides = (scene.reference, run.submission)
    if not all(map(numbers.has_usable_quaternions, sides)):
        return []  # That is a fault already, and no pose of such a file means anything.
    found = diagnose(scene, run, settings)
    if found and not beats_every_convention(scene, run, settings):
        return found
    factor = (
        scale.explaining_factor(scene, run) if settings.align in ("rigid", "yaw", "first") else None
    )
    if factor is not None:
        return scale.wrong_scale(run.submission, factor, align_option)
    offset = constant_offset(scene, run, settings)
    if offset and any(numbers.digits(side, settings) for side in sides):
        return []  # Rounding may explain the offset, and has a warning of its own.
    return offset


def warnings(scene: MatchedScene, run: Estimates, settings: Settings) -> list[Finding]:
    """Where `check` lists each missing query, a score needs only the likely mistakes."""
    found = [*run.submission.warnings, *run.warnings]
    if not run.submission.names:
        return found
    found += of_submission(run.submission, settings)
    if run.missing.any() or scene.left_out:
        found += failed_queries.unknown_names(run)
        # Misspelt names leave their folder empty too, and --queries is no remedy for that.
        if len(run.unknown_rows) < run.missing.sum():
            found += failed_queries.missing_folders(scene.queries, run)
    return found + of_agreement(scene, run, settings)
