"""Simulated scenes and runs, in each of which a method does well or badly as a whole."""

import numpy as np

from posebench_cli.stats.statistic import MAX_OVER_RUNS, MEDIAN, PAIR_MEAN, RMS_OVER_RUNS
from tests.simulations.estimates import covered, design, difference_of, interval_of

IMAGES = 4
STATISTICS = {"pair AUC": PAIR_MEAN, "ATE": RMS_OVER_RUNS}
POOLED = {"median": MEDIAN, "RMS": RMS_OVER_RUNS, "maximum": MAX_OVER_RUNS}


def as_draws(scenes, **settings):
    return design(IMAGES, scenes=scenes, align="sim3", **settings)


def _scores(statistic, noise):
    """An area of 1 / (1 + noise / 10), or an error that is the noise itself."""
    return np.repeat(1 / (1 + noise / 10) if statistic is PAIR_MEAN else noise, IMAGES)


def _share_significant(differences):
    return np.mean([each.p_value <= 0.05 for each in differences])


def rejections(statistic, scenes, trials, ratio=1, shared=0, group="mean"):
    """How often a method is called different from one with `ratio` times its noise.

    A scene's noise is log-normal with a deviation of 1, of whose variance `shared` is common.
    """
    rng = np.random.default_rng(11)

    def difference():
        common, *own = rng.standard_normal((3, scenes))
        a, b = np.exp(np.sqrt(shared) * common + np.sqrt(1 - shared) * np.array(own))
        scores = _scores(statistic, a), _scores(statistic, ratio * b)
        return difference_of(statistic, *scores, as_draws(scenes), group)

    return _share_significant(difference() for _ in range(trials))


def coverage(statistic, scenes, trials):
    rng = np.random.default_rng(12)
    truth = _scores(statistic, np.exp(rng.standard_normal(10**5))).mean()
    noise = np.exp(rng.standard_normal((trials, scenes)))
    intervals = (interval_of(statistic, _scores(statistic, x), as_draws(scenes)) for x in noise)
    return covered(intervals, truth)[0]


def saturated_rejections(scenes, trials, threshold):
    """For a share of pairs that is near 100 %, except where a scene's noise passes `threshold`."""
    rng = np.random.default_rng(15)
    shares = 1 / (1 + (np.exp(rng.standard_normal((trials, 2, scenes))) / threshold) ** 6)
    pairs = shares.repeat(IMAGES, axis=-1)
    return _share_significant(difference_of(PAIR_MEAN, *x, as_draws(scenes)) for x in pairs)


def _runs(rng, count, lost, spread):
    """(runs, 1): log-normal ATEs, of which a share is lost."""
    ates = rng.lognormal(0, spread, (count, 1))
    return np.where(rng.random(ates.shape) < lost, np.inf, ates)


def run_coverage(count, trials, over_runs="mean", lost=0, spread=1):
    rng = np.random.default_rng(13)
    truth = getattr(np, over_runs)(_runs(rng, 10**6, lost, spread))
    laid_out = design(1, over_runs=over_runs)
    runs = (_runs(rng, count, lost, spread) for _ in range(trials))
    return covered((interval_of(RMS_OVER_RUNS, each, laid_out) for each in runs), truth)[0]


def run_rejections(count, trials, over_runs="mean", lost=0, spread=0.5, ratio=1):
    rng = np.random.default_rng(14)
    laid_out = design(1, over_runs=over_runs)
    pairs = ([_runs(rng, count, lost, spread) * x for x in (1, ratio)] for _ in range(trials))
    return _share_significant(difference_of(RMS_OVER_RUNS, *pair, laid_out) for pair in pairs)
