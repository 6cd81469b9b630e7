"""Coverage of the intervals, and the size and power of the tests, on simulated images."""

from typing import NamedTuple

import numpy as np
from scipy import integrate, stats

from posebench_cli.stats import paired
from posebench_cli.stats.statistic import AREA, MEDIAN, RMS, SHARE
from tests.simulations.estimates import between, covered, design, estimate_of, interval_of
from tests.simulations.processes import video


class Outcome(NamedTuple):
    covers: float
    width: float
    rejects: float


def scores(series, accuracy):
    """Log-normal errors, of which `accuracy` lie below 1."""
    return np.exp(series - stats.norm.ppf(accuracy))


def true_value(statistic, accuracy, run_noise=0):
    shift = stats.norm.ppf(accuracy)
    spread = np.hypot(1, run_noise)
    if statistic is AREA:
        return integrate.quad(lambda t: stats.norm.cdf((np.log(t) + shift) / spread), 0, 1)[0]
    if statistic is SHARE:
        return stats.norm.cdf(shift / spread)
    return np.exp(run_noise**2 / 2 - shift + (statistic is RMS))


def trial(
    statistic, process, trials, *, laid_out=None, accuracies=(0.7, 0.7), runs=1, run_noise=0, seed=1
):
    """Two methods share half of the difficulty. The interval is that of the first."""
    rng = np.random.default_rng(seed)
    laid_out = laid_out or design(1000)
    shape = (len(laid_out[0].layouts), len(laid_out[0].layouts[0]))

    def estimate(shared, accuracy):
        series = (shared + process(rng, shape)).reshape(1, -1) / np.sqrt(2)
        if runs > 1:  # A quarter of a run's variance is its own, and it is shifted as a whole.
            own = process(rng, (runs, *shape)).reshape(runs, -1)
            series = np.sqrt(0.75) * series + own / 2 + run_noise * rng.standard_normal((runs, 1))
        return estimate_of(statistic, scores(series, accuracy), laid_out)

    intervals = []
    p_values = []
    for _ in range(trials):
        shared = process(rng, shape)
        a, b = (estimate(shared, accuracy) for accuracy in accuracies)
        intervals.append(a.interval)
        p_values.append(between(statistic, a, b).p_value)
    truth = true_value(statistic, accuracies[0], run_noise)
    return Outcome(*covered(intervals, truth), np.mean(np.array(p_values) <= 0.05))


def false_leads(statistic, process, trials, methods=5):
    """How often the best of equal methods is called better than any other."""
    rng = np.random.default_rng(2)
    alarms = []
    for _ in range(trials):
        shared, *own = process(rng, (methods + 1, 1000)) / np.sqrt(2)
        estimates = [estimate_of(statistic, scores(shared + each, 0.7)) for each in own]
        values = np.array([each.interval.value for each in estimates])
        leader = values.argmin() if statistic is MEDIAN else values.argmax()
        found = paired.differences(
            statistic, estimates, np.array([leader]), 0.95, pivots_are_chosen=True
        )
        alarms.append((found.p_holm <= 0.05).any())
    return np.mean(alarms)


def burst_coverage(failures, trials):
    """Of an accuracy on 2,000 frames whose errors are independent, but for bursts of failure."""
    rng = np.random.default_rng(4)

    def interval():
        fails = video(rng, 2000, 0.95) > stats.norm.isf(failures)
        return interval_of(SHARE, np.where(fails, np.inf, rng.random(2000)))

    return covered((interval() for _ in range(trials)), 1 - failures)


def rig(cameras, shared, process):
    """A process for cameras that share this much of their variance, one after the other."""

    def draw(rng, shape):
        common, *own = process(rng, (cameras + 1, *shape[:-1], shape[-1] // cameras))
        return np.concatenate(np.sqrt(shared) * common + np.sqrt(1 - shared) * np.array(own), -1)

    return draw
