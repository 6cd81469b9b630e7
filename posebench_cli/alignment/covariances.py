"""Give pairs the covariances that their inputs know."""

from dataclasses import replace

import numpy as np

from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, counted

_NEGLIGIBLE = 1e-8


def attach(
    pairs: Pairs, of_ref: Floats | None, of_source: Floats | None, estimator: str, source: str
) -> tuple[Pairs, list[Finding]]:
    """The pairs with covariances, if either side has them.

    `of_ref` and `of_source` are (n, 3, 3), with NaN where a position has none.
    """
    sides = [_if_mostly_known(of_ref), _if_mostly_known(of_source)]
    known = [side for side in sides if side is not None]
    if not known:
        return pairs, []
    if len(known) == 1 and estimator != "heiv":
        message = (
            "only one input has covariances. --estimator heiv uses them, taking the other as exact"
        )
        return pairs, [Finding(Code.ONE_SIDED, message, source)]

    filled = []
    findings = []
    sizes = [xyz.var(axis=0).sum() + 1e-100 for xyz in (pairs.ref, pairs.source)]
    for side, size, other_size in zip(sides, sizes, sizes[::-1], strict=True):
        if side is None:
            least_variance = np.nanmin(known[0].trace(axis1=1, axis2=2))
            exact = _NEGLIGIBLE * least_variance * size / other_size
            filled.append(np.tile(exact * np.eye(3), (len(pairs), 1, 1)))
            message = "only one input has covariances, so the other is taken as exact"
            findings.append(Finding(Code.ONE_SIDED, message, source))
            continue
        traces = side.trace(axis1=1, axis2=2)
        filled.append(np.where(np.isnan(side), np.nanmax(traces) * np.eye(3), side))
        if lacking := int(np.isnan(traces).sum()):
            message = f"{counted(lacking, 'camera')} without a covariance got the least weight"
            findings.append(Finding(Code.NO_COVARIANCE, message, source))
    return replace(pairs, covariances=np.stack(filled, axis=1)), findings


def _if_mostly_known(covariances: Floats | None) -> Floats | None:
    if covariances is None or np.isnan(covariances[:, 0, 0]).mean() > 0.5:
        return None
    return covariances
