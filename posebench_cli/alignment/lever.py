"""The scale of a similarity, where each position hangs on a lever of known length."""

from dataclasses import replace

import numpy as np

from posebench_cli.alignment import estimators, fitting
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats
from posebench_cli.findings import UnalignableError
from posebench_cli.geometry import rotations
from posebench_cli.settings import Settings

_ROUNDS, _SETTLED = 50, 1e-10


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
    rows = list(map(str, range(len(pairs))))
    quick = replace(settings, no_intervals=True)
    first = fitting.favoured(fitting.fit_pairs(start, rows, source, quick, for_ate)[0])
    kept = np.array(first.names, int)

    def excess(log_scale: float) -> float:
        levered = replace(pairs, source=pairs.source + levers / np.exp(log_scale))
        fit = estimators.BY_NAME[first.estimator](levered[kept], False)
        return float(np.log(fit.scale)) - log_scale

    # Secant steps, since refitting by itself diverges where the lever is long beside the path.
    log_scale = float(np.log(first.ref_from_source.scale))
    gap, slope = excess(log_scale), -1.0
    for _ in range(_ROUNDS):
        if abs(gap) < _SETTLED:
            return float(np.exp(log_scale))
        step = float(np.clip(-gap / slope, -1, 1))
        log_scale += step
        new_gap = excess(log_scale)
        slope = (new_gap - gap) / step or -1.0
        gap = new_gap
    raise UnalignableError(f"{source}: no scale fits with this --sensor-offset. Is its unit right?")
