"""Is the scale all that keeps a rigid alignment from fitting?"""

import numpy as np

from posebench_cli.alignment import estimators, outliers
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import lengths, median
from posebench_cli.findings import Code, Finding
from posebench_cli.geometry.poses import spread
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.records.pose_set import PoseSet

_MIN_IMAGES = 5
_MAX_IMAGES = 200
# The scale explains the errors if fitting it leaves less than this share of them.
_LEFT_OVER = 1 / 3
# A metric method is off by a few per cent, and a rigid alignment is chosen to count just that.
_USUAL_ERROR = 0.05


def explaining_factor(scene: MatchedScene, run: Estimates) -> float | None:
    """The submission's size over the reference's, if that explains most of the position errors."""
    rows = np.flatnonzero(run.unaligned.valid & scene.truth.valid)
    rows = rows[:: 1 + len(rows) // _MAX_IMAGES]
    pairs = Pairs(scene.truth[rows].centres, run.unaligned[rows].centres)
    if len(pairs) < _MIN_IMAGES or not (spread(pairs.ref) and spread(pairs.source)):
        return None
    inliers = pairs[outliers.find_inliers(pairs, False, np.random.default_rng(0))]
    scaled = estimators.svd(inliers, rigid=False)
    rigid = estimators.svd(inliers, rigid=True)
    error_if_scaled = median(lengths(pairs.residuals(scaled)))
    error_if_rigid = median(lengths(pairs.residuals(rigid)))
    is_felt = error_if_rigid > 1e-6 * spread(pairs.ref)
    explains = is_felt and error_if_scaled < _LEFT_OVER * error_if_rigid
    return float(1 / scaled.scale) if explains else None


def wrong_scale(submission: PoseSet, factor: float, align_option: str) -> list[Finding]:
    if abs(np.log(factor)) < _USUAL_ERROR:
        return []
    message = (
        f"the positions are at {factor:.3g} times the reference's scale, which a rigid alignment "
        f"keeps. If the method has no scale or another unit, give {align_option} sim3"
    )
    return [Finding(Code.SCALE, message, submission.source)]
