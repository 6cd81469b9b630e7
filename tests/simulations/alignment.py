"""Accuracy of the estimators, and coverage of their bootstrap, over independent data sets."""

from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.spatial.transform import Rotation

from posebench_cli import PointSet, Settings, align_points
from posebench_cli.alignment.fitting import favoured, fit_pairs
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.geometry.poses import Poses
from sample_data import simulation


class Trials(NamedTuple):
    errors: np.ndarray
    """(trials, 6 or 7), in the order of the covariance."""
    standard_errors: np.ndarray
    region_coverage: float
    interval_coverage: float
    point_coverage: float

    @property
    def rotation_rms_deg(self):
        return np.degrees(np.sqrt((self.errors[:, :3] ** 2).sum(axis=1).mean()))


def stereo(rng, settings):
    """A fit of one scene's fresh measurements, with the true transform and points."""
    before, rotation, translation, after = simulation.stereo_scene(np.random.default_rng(0))
    names = [f"p{index:02}" for index in range(len(before))]
    sets = (
        PointSet("simulated", names, *simulation.triangulate(xyz, rng)) for xyz in (before, after)
    )
    fit = align_points(*sets, settings=settings).favoured
    return fit, rotation, translation, dict(zip(names, before, strict=True))


def cameras(rng, settings, count=50):
    """Cameras in a room, with noise of 2 cm and 0.3 degrees on both sides."""
    layout = np.random.default_rng(0)
    centres, turns = (
        layout.uniform(-3, 3, (count, 3)),
        Rotation.from_quat(layout.normal(size=(count, 4))),
    )
    rotation, translation = Rotation.from_rotvec([0.3, -1, 0.5]), np.array([4.0, -2, 1])
    names = [f"{index:05}.jpg" for index in range(count)]
    sides = []
    for turn, centre in (
        (turns, centres),
        (turns * rotation, rotation.inv().apply(centres - translation)),
    ):
        turn = Rotation.from_rotvec(rng.normal(0, 0.3, (count, 3)), degrees=True) * turn
        shift = -turn.apply(centre + rng.normal(0, 0.02, (count, 3)))
        sides.append(Poses.from_rows(np.c_[np.roll(turn.as_quat(), 1, axis=1), shift]))
    fits, _ = fit_pairs(Pairs.of_cameras(*sides), names, "simulated", settings)
    fit = favoured(fits)
    return fit, rotation, translation, dict(zip(names, centres, strict=True))


def run(experiment, estimator, model, trials, resamples=1000):
    rng, errors, standard_errors, covered = np.random.default_rng(3), [], [], []
    for trial in range(trials):
        settings = Settings(
            align=model, estimator=estimator, seed=trial, resamples=resamples, independent=True
        )
        fit, rotation, translation, points = experiment(rng, settings)
        found, free = fit.ref_from_source, len(fit.parameters)
        turn = (Rotation.from_quat(np.roll(found.wxyz, -1)) * rotation.inv()).as_rotvec()
        error = np.r_[turn, found.translation - translation, np.log(found.scale)][:free]
        truth, (low, high) = fit.parameters - error, fit.intervals.T
        offsets = fit.corrected - [points[name] for name in fit.names]
        along_axes = (offsets[:, None] @ np.linalg.inv(fit.ellipsoid_axes))[:, 0]
        covered.append(
            (
                error @ np.linalg.solve(fit.covariance, error) <= stats.chi2.ppf(0.95, free),
                np.mean((low <= truth) & (truth <= high)),
                np.mean(np.linalg.norm(along_axes, axis=1) <= 1),
            )
        )
        errors.append(error)
        standard_errors.append(np.sqrt(np.diag(fit.covariance)))
    return Trials(np.array(errors), np.array(standard_errors), *np.mean(covered, axis=0))
