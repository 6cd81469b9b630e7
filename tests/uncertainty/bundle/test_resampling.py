"""The replicates of a simulated model, against dense algebra that eliminates no point."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import linalg, sparse

from posebench_cli import read_reference
from posebench_cli.running import SERIAL
from posebench_cli.uncertainty.bundle import equations, network, regions, resampling, unknowns, warp
from tests.simulations import bundle as simulated
from tests.support import saved

COUNT = 6000
IMAGES = 6
POINTS = 48


def small_network(rng, folder, waves_px):
    """Few observations for each unknown, so that the priors and the freedoms matter."""
    poses, xyz, _ = simulated.around_object(rng, images=IMAGES, points=4 * POINTS)
    xyz = xyz[np.linalg.norm(xyz, axis=1) < 1.7][:POINTS]
    seen = rng.random((IMAGES, POINTS)).argsort(axis=0) < 3
    cameras = [simulated.lens([3, -4], 1 + index, 800 + index) for index in range(IMAGES)]
    model = simulated.observed((poses, xyz, seen), rng, cameras)
    for image in model.images.values():
        phases = rng.uniform(0, 2 * np.pi, 2)
        for keypoint in image.points2D:
            keypoint.xy = keypoint.xy + waves_px * np.sin(keypoint.xy / 60 + phases)
    return network.read(read_reference(saved(model, folder)), SERIAL)[0]


def frameless(steps, part):
    """What the world's frame cannot change: the turns against the first image, and the focals."""
    turns = part.rotations.mT @ steps[:, :3]
    return np.vstack([*(turns[1:] - turns[0]), steps[:, resampling.FOCAL]])


def dense(part, free, weights):
    """The mean of `frameless`, and its covariance in each kind of replicate."""
    count, _, width = part.jacobian.shape
    of_images = np.zeros((count, 2, IMAGES, width))
    of_images[np.arange(count), :, part.observers] = part.jacobian
    of_points = np.zeros((count, 2, POINTS, 3))
    moves = -part.jacobian[:, :, 3:6] @ part.rotations[part.observers]
    of_points[np.arange(count), :, part.points] = moves
    expand = free.steps_from_unknowns.toarray()
    of_points = of_points.reshape(2 * count, -1)
    refit = np.eye(2 * count) - of_points @ np.linalg.pinv(of_points)
    jacobian = refit @ of_images.reshape(2 * count, -1) @ expand
    residuals = refit @ part.residuals_px.ravel()

    def inverse(noise_px):
        information = jacobian.T @ jacobian + np.diag((noise_px / free.priors) ** 2)
        return np.linalg.inv(information + 1e-12 * np.diag(np.diag(information)))

    def sandwich(noise_px):
        pulls = np.hstack([by_region, np.diag(noise_px**2 / free.priors)])
        steps = inverse(noise_px) @ pulls
        return steps @ steps.T

    rough_px = np.median(np.abs(part.residuals_px)) / 0.6745
    left = residuals - jacobian @ inverse(rough_px) @ jacobian.T @ residuals
    noise_px = np.sqrt(left @ left / (2 * count - 3 * POINTS - len(free.priors) + 7))
    by_region = jacobian.T @ (left * weights.toarray()[:, part.points].repeat(2, axis=1)).T

    variances = [
        np.diag(expand @ covariance @ expand.T) @ np.abs(expand)
        for covariance in (sandwich(rough_px), noise_px**2 * inverse(rough_px))
    ]
    inflated_px = noise_px * np.sqrt(np.maximum(np.divide(*variances), 1))
    shown = frameless(expand.reshape(IMAGES, width, -1), part)
    gains = shown @ inverse(inflated_px) @ jacobian.T
    warps = gains @ warp.motions_px(part.places, part.radii_px).reshape(2 * count, -1)
    return SimpleNamespace(
        mean=gains @ residuals,
        by_region=warps @ warps.T + shown @ sandwich(inflated_px) @ shown.T,
        independent=warps @ warps.T + noise_px**2 * shown @ inverse(inflated_px) @ shown.T,
    )


@pytest.mark.parametrize(
    ("waves_px", "warp_prior", "region_weight"), [(0, 0, 0.5), (2, 0, 3), (0, 5e-4, 1)]
)
def test_replicates_have_the_mean_and_covariance_of_dense_algebra(
    waves_px, warp_prior, region_weight, rng, tmp_path, monkeypatch
):
    part = small_network(rng, tmp_path, waves_px)
    free = unknowns.choose(part)
    members = np.arange(POINTS) // 2 == np.arange(POINTS // 2)[:, None]
    weights = sparse.csc_array(region_weight * members * rng.uniform(0.5, 1.5, (len(members), 1)))
    monkeypatch.setattr(regions, "weights", lambda *_: weights)
    monkeypatch.setattr(warp, "PRIOR", warp_prior)
    monkeypatch.setattr(equations, "_BATCH_OBSERVATIONS", 50)
    replicates = resampling.resample(part, free, COUNT, rng, SERIAL)
    expected = dense(part, free, weights)
    for kind in ("by_region", "independent"):
        found = frameless(getattr(replicates, kind), part)
        covariance = getattr(expected, kind)
        deviations = np.sqrt(np.diag(covariance))
        assert (found.mean(axis=1) - expected.mean) / deviations == pytest.approx(0, abs=0.07)
        ratios = np.sqrt(linalg.eigvalsh(np.cov(found), covariance))
        assert ratios == pytest.approx(1, abs=0.09)
        assert ratios.mean() == pytest.approx(1, abs=0.015)


def test_an_image_sees_several_regions_however_long_the_walk(rng, tmp_path):
    model = simulated.observed(simulated.corridor(rng, images=40, points=1200), rng)
    part, _ = network.read(read_reference(saved(model, tmp_path)), SERIAL)
    members = regions.weights(part, rng).toarray() > 0
    partitions = members[:, 0].sum()
    seen = members[:, part.points[part.observers == 20]]
    regions_worth = (seen.sum(axis=1) / members.sum(axis=1).clip(min=1)).sum()
    assert 6 < regions_worth / partitions < 24


def test_regions_give_back_the_variance_that_the_fit_takes(rng):
    """Under independent noise, a fit of three unknowns to a view has a known variance."""
    count = 600
    xyz = rng.uniform(-1, 1, (count, 3)) * [1, 1, 0]
    view = SimpleNamespace(xyz=xyz, points=np.arange(count), observers=np.zeros(count, int))
    weights = regions.weights(view, rng).toarray()
    basis = np.linalg.qr(np.c_[np.ones(count), xyz[:, :2]]).Q
    refit = np.eye(count) - basis @ basis.T
    # Each unknown has a variance of 1. These are the means of the regions' estimates of it.
    variances = [(((weights * column) @ refit) ** 2).sum() for column in basis.T]
    assert np.mean(variances) == pytest.approx(1, abs=0.12)
