"""The scale of a similarity, where each position hangs on a lever of known length."""

from dataclasses import replace

import numpy as np

from posebench_cli.alignment import estimators, fitting
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats
from posebench_cli.findings import UnalignableError
from posebench_cli.geometry import rotations
from posebench_cli.settings import Settings

_ROUNDS = 50
_SETTLED = 1e-10


def scale_with(
    pairs: Pairs, levers: Floats, source: str, settings: Settings, for_ate: bool
) -> float:
    """The scale s that the fit of `pairs.source + levers / s` returns.

    The (n, 3) levers lie along the source's axes, but are in the reference's unit.
    """
    start = pairs
    if pairs.turns is not None:
        # On the reference's side a lever needs no scale, so without noise this is the answer.
        start = replace(pairs, ref=pairs.ref - rotations.rotate(pairs.turns, levers))
    # Each pair is named after its row, so that the fit's names tell which rows are inliers.
    rows = [str(row) for row in range(len(pairs))]
    quick = replace(settings, no_intervals=True)
    fits, _ = fitting.fit_pairs(start, rows, source, quick, for_ate)
    first = fitting.favoured(fits)
    kept = np.array(first.names, int)

    def excess(log_scale: float) -> float:
        levered = replace(pairs, source=pairs.source + levers / np.exp(log_scale))
        fit = estimators.BY_NAME[first.estimator](levered[kept], False)
        return float(np.log(fit.scale)) - log_scale

    # Secant steps, since refitting by itself diverges where the lever is long beside the path.
    log_scale = float(np.log(first.ref_from_source.scale))
    gap = excess(log_scale)
    slope = -1.0
    for _ in range(_ROUNDS):
        if abs(gap) < _SETTLED:
            return float(np.exp(log_scale))
        step = float(np.clip(-gap / slope, -1, 1))
        log_scale += step
        new_gap = excess(log_scale)
        slope = (new_gap - gap) / step or -1.0
        gap = new_gap
    raise UnalignableError(f"{source}: no scale fits with this --sensor-offset. Is its unit right?")
