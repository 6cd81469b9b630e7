"""Points that a program already holds, checked as a point list is."""

import numpy as np

from posebench_cli.findings import InputError
from posebench_cli.geometry.poses import MAX_COORDINATE
from posebench_cli.records.lists import PointSet


def read(points: PointSet) -> PointSet:
    try:
        source = str(points.source)
        names = list(map(str, points.names))
        xyz = np.asarray(points.xyz, float)
        covariances = None if points.covariances is None else np.asarray(points.covariances, float)
        count = len(set(names))
        if not count or xyz.shape != (count, 3) or len(names) != count:
            raise ValueError
        if covariances is not None and covariances.shape != (count, 3, 3):
            raise ValueError
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            "points in memory: give a PointSet with n different names, (n, 3) positions and "
            "perhaps (n, 3, 3) covariances"
        ) from None
    implausible = ~(np.abs(xyz) < MAX_COORDINATE).all(axis=1)
    if implausible.any():
        row = int(implausible.argmax())
        raise InputError(f"{source}: the position of {names[row]!r} is not a plausible number")
    if covariances is not None:
        finite = (np.abs(covariances) < MAX_COORDINATE).all(axis=(1, 2))
        variances = np.linalg.eigvalsh(np.where(finite[:, None, None], covariances, 0))
        least = np.maximum(1e-14 * variances[:, 2], MAX_COORDINATE**-2)
        singular = variances[:, 0] <= least
        if singular.any():
            row = int(singular.argmax())
            raise InputError(f"{source}: the covariance of {names[row]!r} is not positive definite")
    return PointSet(source, names, xyz, covariances)
