"""Which estimators the pairs allow, and whether a fit can be believed."""

import numpy as np

from posebench_cli.alignment import estimators
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError, UnalignableError, counted
from posebench_cli.geometry.poses import Similarity
from posebench_cli.settings import ESTIMATORS, Estimator

MIN_PAIRS = 3
_COLLINEAR = 1e-6
_NEARLY_COLLINEAR = 0.05
_STILL_M = 0.05
_MISTURNED_DEG = 5
_CLEARLY = 3
"""The factor by which two fits' errors must differ for one to be better."""


class StandstillError(UnalignableError):
    """The reference's camera does not move, so no method could fix the fit."""


def require_enough(pairs: Pairs, rigid: bool, source: str) -> None:
    if len(pairs) < MIN_PAIRS:
        found = counted(len(pairs), "usable pair")
        raise UnalignableError(
            f"{source}: too few pairs to align: {found}, and {MIN_PAIRS} are needed"
        )
    if rigid and pairs.turns is not None:
        return
    for side, xyz in (("the reference's", pairs.ref), ("its", pairs.source)):
        if _extents(xyz)[0] <= 1e-12 * np.abs(xyz).max() + 1e-40:
            unknown = "rotation" if rigid else "scale"
            cause = f"{source}: {side} positions are coincident, which fixes no {unknown}"
            if xyz is pairs.ref and pairs.turns is not None:
                raise StandstillError(f"{cause}. Align on the first pose, as by --align first")
            raise UnalignableError(cause)


def choose_estimators(
    pairs: Pairs, wanted: str, rigid: bool, source: str, for_ate: bool = False
) -> list[Estimator]:
    """`wanted` is an estimator, `all` for each that applies, or `auto` for the best of those."""
    obstacles: dict[str, str] = {name: _obstacle(pairs, name, rigid) for name in ESTIMATORS}
    if for_ate and wanted == "svd":
        return ["svd"]  # The distances are the same at any roll that the positions leave free.
    possible = [name for name in ESTIMATORS if not obstacles[name]]
    if not possible or obstacles.get(wanted):
        raise InputError(f"{source}: {obstacles.get(wanted) or obstacles['svd']}")
    if wanted == "all":
        return possible
    if wanted != "auto":
        return [name for name in possible if name == wanted]
    # The last is best: orientations fix a rotation far better than any weighting of positions.
    return possible[-1:]


def is_collinear(pairs: Pairs) -> bool:
    """Where the frames share their z axis, only a line along it leaves a turn free."""
    return _thinness(pairs) < _COLLINEAR


def is_nearly_collinear(pairs: Pairs) -> bool:
    return _thinness(pairs) < _NEARLY_COLLINEAR


def leaves_turn_free(pairs: Pairs, fit: Similarity, rigid: bool) -> bool:
    """Whether a fit on positions is misturned because the reference stands still or goes straight.

    The orientations then agree on another turn, which suits the positions about as well.
    """
    if pairs.turns is None:
        return False
    length = _extents(pairs.ref)[0]
    if length > _STILL_M and _width(pairs.ref, pairs.share_z) > _NEARLY_COLLINEAR * length:
        return False
    distance, angle_deg = pairs.median_errors(fit)
    other_distance, other_angle_deg = pairs.median_errors(estimators.pose(pairs, rigid))
    is_misturned = angle_deg > max(_MISTURNED_DEG, _CLEARLY * other_angle_deg)
    return is_misturned and other_distance <= _CLEARLY * distance + _COLLINEAR * (length or 1)


def _obstacle(pairs: Pairs, estimator: Estimator, rigid: bool) -> str:
    """Why the estimator cannot be used on these pairs; empty if it can."""
    if estimator == "pose":
        return "`pose` needs orientations, which points lack" if pairs.turns is None else ""
    if estimator == "heiv" and pairs.covariances is None:
        return (
            "`heiv` needs covariances: point lists with `cxx cxy cxz cyy cyz czz`, "
            "or models with measured observations"
        )
    collinear = "the positions are collinear, which leaves the roll about their line free"
    if pairs.turns is not None:
        return f"{collinear}. Use --estimator pose" if is_collinear(pairs) else ""
    noise = pairs.residuals(estimators.svd(pairs, rigid)).std()
    within_noise = is_nearly_collinear(pairs) and _width(pairs.ref, pairs.share_z) < noise
    return f"{collinear}. Add points off it" if within_noise or is_collinear(pairs) else ""


def _extents(xyz: Floats) -> Floats:
    """Standard deviations along the principal axes, largest first."""
    return np.linalg.svd(xyz - xyz.mean(axis=0), compute_uv=False) / np.sqrt(len(xyz))


def _width(xyz: Floats, share_z: bool) -> float:
    """How far positions stray from the line about which a fit could turn most freely."""
    return float(_extents(xyz[:, :2])[0] if share_z else _extents(xyz)[1])


def _thinness(pairs: Pairs) -> float:
    """The width of the positions over their length, on the side where that is least."""
    sides = (pairs.ref, pairs.source)
    return min(_width(xyz, pairs.share_z) / float(_extents(xyz)[0] or 1) for xyz in sides)
