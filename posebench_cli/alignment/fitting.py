"""From pairs to assessed fits: set outliers aside, estimate, resample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from posebench_cli.alignment import bootstrap, degeneracy, estimators, outliers
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats, stride
from posebench_cli.findings import Code, Finding, InputError, UnalignableError, counted
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Similarity, spread
from posebench_cli.settings import Estimator, Settings
from posebench_cli.stats.resampling import Resampling, gaussian_radius

PARAMETERS = ("rx", "ry", "rz", "tx", "ty", "tz", "log_scale")
_POOR_FIT = 0.25
"""A fit is poor if its median residual exceeds this, in scene sizes or in radians."""
_TILTED_DEG = 5
_PATH_PAIRS = 300


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """One estimator's answer. What comes from resampling is None if there were too few pairs."""

    estimator: Estimator
    ref_from_source: Similarity
    rigid: bool
    resampling: Resampling
    outliers: Sequence[str]
    names: Sequence[str]
    """The names of the inliers."""
    corrected: Floats
    """(inliers, 3), in the reference's frame."""
    median_position_error: float
    median_rotation_error_deg: float | None
    replicates: bootstrap.Replicates | None

    @property
    def parameters(self) -> Floats:
        """(dtheta, translation, log scale), where dtheta is measured from the estimate."""
        fit = self.ref_from_source
        parameters = np.r_[np.zeros(3), fit.translation, np.log(fit.scale)]
        return parameters[:6] if self.rigid else parameters

    @cached_property
    def deviations(self) -> Floats | None:
        """(resamples, 6 or 7): each replicate's parameters minus those it was made with."""
        if self.replicates is None:
            return None
        errors = self.replicates.errors
        truth = self.replicates.truth
        shifts = (errors @ truth).translation - truth.translation
        deviations = np.column_stack([rotations.log(errors.wxyz), shifts, np.log(errors.scale)])
        return deviations[:, : len(self.parameters)]

    @property
    def bias(self) -> Floats | None:
        return None if self.deviations is None else self.deviations.mean(axis=0)

    @property
    def covariance(self) -> Floats | None:
        """The parameters' covariance about the true value, which therefore includes the bias."""
        deviations = self.deviations
        return None if deviations is None else deviations.T @ deviations / len(deviations)

    @property
    def intervals(self) -> Floats | None:
        """(6 or 7, 2): each parameter's low and high end, corrected for the bias."""
        if self.deviations is None:
            return None
        bounds = np.array([self.resampling.bounds(-column) for column in self.deviations.T])
        return self.parameters[:, None] + bounds

    @cached_property
    def margins(self) -> Floats | None:
        """(6 or 7,): half of each interval, but for the components of log R in place of dtheta."""
        if self.deviations is None:
            return None
        moved = rotations.log_steps(self.ref_from_source.wxyz, self.deviations[:, :3])
        columns = np.column_stack([moved, self.deviations[:, 3:]]).T
        return np.ptp([self.resampling.bounds(column) for column in columns], axis=1) / 2

    @property
    def rotation_rms_deg(self) -> float | None:
        """The expected rotation error, bias included."""
        if self.deviations is None:
            return None
        squared_angles = (self.deviations[:, :3] ** 2).sum(axis=1)
        return float(np.degrees(np.sqrt(squared_angles.mean())))

    @property
    def point_covariances(self) -> Floats | None:
        return None if self.replicates is None else self.replicates.point_covariances

    @property
    def ellipsoid_axes(self) -> Floats | None:
        """(inliers, 3, 3): the rows are the half axes of each point's confidence ellipsoid."""
        if self.point_covariances is None:
            return None
        variances, directions = np.linalg.eigh(self.point_covariances)
        radii = gaussian_radius(self.resampling.confidence, 3) * np.sqrt(variances.clip(min=0))
        return (directions.mT * radii[..., None])[:, ::-1]


def fit_pairs(
    pairs: Pairs, names: Sequence[str], source: str, settings: Settings, for_ate: bool = False
) -> tuple[list[Fit], list[Finding]]:
    """A fit of the kind `settings.align` for each chosen estimator, and the doubts about them.

    Cameras must come in the order of their sequences.
    With `for_ate`, least squares on positions is allowed along a line too.
    """
    rigid = settings.align != "sim3"
    pairs = replace(pairs, share_z=settings.align == "yaw")
    resampling = Resampling(settings.confidence, settings.resamples, settings.seed)
    if settings.align == "first":
        return [_on_first_pose(pairs, names, source, resampling)], []
    degeneracy.require_enough(pairs, rigid, source)
    kept = np.ones(len(pairs), dtype=bool)
    if not settings.keep_outliers:
        kept = outliers.find_inliers(pairs, rigid, resampling.rng())
    inliers = pairs[kept]
    degeneracy.require_enough(inliers, rigid, source)
    inlier_names = list(compress(names, kept))
    outlier_names = list(compress(names, ~kept))
    are_in_a_row = pairs.turns is not None and not settings.independent

    # Comparing the estimators needs their replicates, even if no interval is shown.
    wants_replicates = not settings.no_intervals or settings.estimator == "all"
    fits = []
    for name in degeneracy.choose_estimators(inliers, settings.estimator, rigid, source, for_ate):
        fit = estimators.BY_NAME[name](inliers, rigid)
        if name == "svd" and pairs.turns is not None and degeneracy.is_collinear(inliers):
            fit = estimators.rolled(inliers, fit, rigid)
        distance, angle_deg = inliers.median_errors(fit)
        replicates = None
        if wants_replicates and len(inliers) >= bootstrap.MIN_PAIRS:
            replicates = _resample(inliers, name, fit, rigid, are_in_a_row, resampling, for_ate)
        fits.append(
            Fit(
                estimator=name,
                ref_from_source=fit,
                rigid=rigid,
                resampling=resampling,
                outliers=outlier_names,
                names=inlier_names,
                corrected=bootstrap.corrected_points(inliers, fit),
                median_position_error=distance,
                median_rotation_error_deg=None if pairs.turns is None else angle_deg,
                replicates=replicates,
            )
        )
    return fits, _doubts(inliers, fits, source)


def _on_first_pose(pairs: Pairs, names: Sequence[str], source: str, resampling: Resampling) -> Fit:
    """One pose leaves no residuals to resample. The median errors are those of all the pairs."""
    if pairs.turns is None:
        raise InputError(f"{source}: aligning on the first pose needs orientations on both sides")
    if not len(pairs):
        raise UnalignableError(f"{source}: has no valid pose to align on")
    fit = estimators.first(pairs)
    distance, angle_deg = pairs.median_errors(fit)
    return Fit(
        estimator="pose",
        ref_from_source=fit,
        rigid=True,
        resampling=resampling,
        outliers=(),
        names=names[:1],
        corrected=pairs.ref[:1],
        median_position_error=distance,
        median_rotation_error_deg=angle_deg,
        replicates=None,
    )


def favoured(fits: Sequence[Fit]) -> Fit:
    """The fit with the least expected rotation error or, without resampling, the last."""
    return min(reversed(fits), key=lambda fit: fit.rotation_rms_deg or 0.0)


def _resample(
    pairs: Pairs,
    estimator: Estimator,
    fit: Similarity,
    rigid: bool,
    are_in_a_row: bool,
    resampling: Resampling,
    is_path: bool,
) -> bootstrap.Replicates:
    # An unweighted fit's own error would swamp the residuals of the best known points.
    if estimator == "svd" and pairs.covariances is not None:
        fit = estimators.heiv(pairs, rigid)
    # A few hundred poses along a path have its shape, and resample far faster than all.
    step = stride(len(pairs), _PATH_PAIRS) if is_path and pairs.covariances is None else 1
    return bootstrap.resample(pairs, estimator, fit, rigid, are_in_a_row, resampling, step)


def _doubts(inliers: Pairs, fits: Sequence[Fit], source: str) -> list[Finding]:
    best = favoured(fits)
    findings = _tilt(inliers, best, source) or _misfit(inliers, best, source)
    if len(inliers) < bootstrap.MIN_PAIRS:
        message = f"too few pairs to resample: error bars need {bootstrap.MIN_PAIRS}"
        findings.append(Finding(Code.TOO_FEW_TO_RESAMPLE, message, source))
    if best.estimator != "pose" and degeneracy.is_nearly_collinear(inliers):
        message = "the positions are nearly collinear, so they barely fix the roll about their line"
        if inliers.turns is not None:
            message += ". Rotation errors depend on that roll. --estimator pose fits it better"
        findings.append(Finding(Code.NEARLY_COLLINEAR, message, source))
    return findings


def _tilt(inliers: Pairs, fit: Fit, source: str) -> list[Finding]:
    """A turn about z cannot bring together two frames that disagree on where z points."""
    if not inliers.share_z:
        return []
    free = replace(inliers, share_z=False)
    distance, angle_deg = inliers.median_errors(fit.ref_from_source)
    rounding = 1e-6 * spread(inliers.ref)
    # Positions along a line show no tilt about it, but the orientations do.
    for estimator in [estimators.svd] + ([] if free.turns is None else [estimators.pose]):
        other = estimator(free, fit.rigid)
        tilt_deg = np.degrees(np.arccos(rotations.to_matrix(other.wxyz)[2, 2].clip(-1, 1)))
        other_distance, other_angle_deg = free.median_errors(other)
        is_closer = distance > max(2 * other_distance, rounding)
        is_truer = angle_deg > 2 * other_angle_deg and other_distance < 1.5 * distance + rounding
        if tilt_deg >= _TILTED_DEG and (is_closer or is_truer):
            message = (
                f"its z axis is {tilt_deg:.0f} degrees from the reference's, which a yaw alignment "
                "keeps. So z is not up in both files; align with rigid"
            )
            return [Finding(Code.POOR_FIT, message, source)]
    return []


def _misfit(inliers: Pairs, fit: Fit, source: str) -> list[Finding]:
    """Only the gravest warning that applies, since a poor fit also makes outliers."""
    misplaced = fit.median_position_error > _POOR_FIT * spread(inliers.ref) > 0
    misturned = np.radians(fit.median_rotation_error_deg or 0) > _POOR_FIT
    if misplaced or misturned:
        causes = "another scale, a mirrored frame" if fit.rigid else "a mirrored frame"
        message = f"no transform fits well. Look for {causes}, another convention or mixed-up names"
        return [Finding(Code.POOR_FIT, message, source)]
    if len(fit.outliers) > len(inliers):
        message = (
            f"only {counted(len(inliers), 'pair')} share a transform, which is under half. Look "
            "for a reconstruction in several pieces, a mirrored frame or mixed-up names"
        )
        return [Finding(Code.POOR_FIT, message, source, examples=tuple(fit.outliers))]
    if fit.outliers:
        message = f"{counted(len(fit.outliers), 'gross outlier')} left out of the alignment"
        return [Finding(Code.OUTLIERS, message, source, examples=tuple(fit.outliers))]
    return []
