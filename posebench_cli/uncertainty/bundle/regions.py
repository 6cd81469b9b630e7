"""Regions of neighbouring points, whose residuals are alike and so are resampled together."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from posebench_cli.uncertainty.bundle.network import Network

_PARTITIONS = 24
_LEAST_PARTITIONS = 3
_MAX_MEMBERSHIPS = 700_000
_REGIONS_IN_VIEW = (6, 24)
"""From the coarsest partition to the finest, the regions' worth of points that an image sees."""
_MAX_LEVERAGE = 0.75


def weights(network: Network, rng: np.random.Generator) -> sparse.csc_array:
    """(regions, points): each point's weight in the regions of several random partitions.

    One partition gives a noisy covariance. With these weights, the regions of all of them give
    the mean of their covariances.
    """
    num_points = len(network.xyz)
    ones = np.ones(len(network.points), np.float32)
    seen_by = sparse.csr_array((ones, (network.points, network.observers)))
    per_image = seen_by.sum(axis=0)
    views = num_points / per_image.mean()
    count = int(np.clip(_MAX_MEMBERSHIPS // num_points, _LEAST_PARTITIONS, _PARTITIONS))
    partitions = []
    for in_view in np.geomspace(*_REGIONS_IN_VIEW, count):
        size = min(round(in_view * max(views, 1)), num_points)
        seeds = network.xyz[rng.choice(num_points, size, replace=False)]
        _, nearest = KDTree(seeds).query(network.xyz)
        layout = (np.ones(num_points), nearest, np.arange(num_points + 1))
        partitions.append(sparse.csc_array(layout, shape=(size, num_points)))
    members = sparse.vstack(partitions, format="csc")

    # A pose has three unknowns for each pixel coordinate. Fitting them takes up about three times
    # a region's share of the image from the region's residuals, which must be given back.
    cells = members.tocsr() @ seen_by
    shares = (cells.power(2) @ (1 / per_image)) / cells.sum(axis=1).clip(min=1)
    leverages = np.minimum(3 * shares, _MAX_LEVERAGE)
    return (sparse.diags_array(1 / np.sqrt(count * (1 - leverages))) @ members).tocsc()
