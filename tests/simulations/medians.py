"""The median over simulated runs, each of which gives one number, as for the ATE."""

import numpy as np
from scipy.stats import lognorm, norm

from posebench_cli.stats import medians_of_runs
from posebench_cli.stats.paired import Estimate
from posebench_cli.stats.statistic import Interval
from tests.simulations.intervals import between

SHAPES = {"skewed": lognorm(0.5), "Gaussian": norm(1, 0.15)}


def _intervals(rng, runs, shape, lost, trials, ratio=1):
    """Each run is lost with the chance `lost`."""
    values = ratio * SHAPES[shape].rvs((trials, runs), random_state=rng)
    values[rng.random(values.shape) < lost] = np.inf
    return [
        medians_of_runs.interval([Interval(x, x, x, runs) for x in trial], 0.95, np.inf)
        for trial in values.tolist()
    ]


def coverage(runs, shape, lost, trials):
    """The shares of the intervals that hold the true median, and that have a finite high bound."""
    truth = SHAPES[shape].ppf(0.5 / (1 - lost))
    _, lows, highs, _ = np.transpose(
        _intervals(np.random.default_rng(1), runs, shape, lost, trials)
    )
    return np.mean((lows <= truth) & (truth <= highs)), np.isfinite(highs).mean()


def rejections(runs, shape, lost, trials, ratio=1):
    """How often a method is called different from one with `ratio` times its errors."""
    rng = np.random.default_rng(2)
    first, second = (_intervals(rng, runs, shape, lost, trials, each) for each in (1, ratio))
    tests = [
        between(Estimate(interval=a), Estimate(interval=b))
        for a, b in zip(first, second, strict=True)
    ]
    return np.mean([test.p_value <= 0.05 for test in tests])
