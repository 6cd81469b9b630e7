"""Coverage of the intervals, and the size and power of the paired tests, on simulated video."""

import numpy as np
from scipy import integrate, signal, stats

from posebench_cli.stats import intervals, paired
from posebench_cli.stats.design import Design
from posebench_cli.stats.replicates import Resampling


def one_sequence(count):
    return Design(*np.zeros((3, count), dtype=int))


def video(rng, images, correlation):
    """A stationary Gaussian AR(1) series of unit variance."""
    shocks = rng.standard_normal(images) * np.sqrt(1 - correlation**2)
    shocks[0] = rng.standard_normal()
    return signal.lfilter([1], [1, -correlation], shocks)


def scores(series, accuracy, binary=False):
    """Log-normal errors, of which `accuracy` lie below 1. Binary ones tell nothing more."""
    errors = np.exp(series - stats.norm.ppf(accuracy))
    return np.where(errors < 1, 0.0, np.inf) if binary else errors


def true_value(statistic, accuracy):
    shift = stats.norm.ppf(accuracy)
    if statistic == "area":
        return integrate.quad(lambda t: stats.norm.cdf(np.log(t) + shift), 0, 1)[0]
    return accuracy if statistic == "share" else np.exp(-shift)


def coverage(statistic, images, correlation, accuracies, trials, binary=False):
    """The share of intervals that cover, and their mean width. Each accuracy is a scene."""
    rng, scenes = np.random.default_rng(1), np.repeat(np.arange(len(accuracies)), images)
    truth = np.mean([true_value(statistic, accuracy) for accuracy in accuracies])
    design, found = Design(scenes, scenes, scenes), []
    for trial in range(trials):
        parts = [scores(video(rng, images, correlation), a, binary) for a in accuracies]
        interval = getattr(intervals, statistic)(
            np.concatenate(parts), design, Resampling(seed=trial)
        )
        found.append((interval.low <= truth <= interval.high, interval.high - interval.low))
    return np.mean(found, axis=0)


def false_dependence(images, accuracy, trials):
    """How often independent images get an effective n below their number."""
    rng, design = np.random.default_rng(3), one_sequence(images)
    samples = (scores(video(rng, images, 0), accuracy) for _ in range(trials))
    return np.mean([intervals.share(x, design, Resampling()).effective_n < images for x in samples])


def rejections(statistic, images, correlation, accuracies, trials):
    """How often two methods are called different at 5 %. Half of their difficulty is shared."""
    rng, design, called = np.random.default_rng(2), one_sequence(images), 0
    for trial in range(trials):
        shared = video(rng, images, correlation)
        a, b = (
            scores((shared + video(rng, images, correlation)) / np.sqrt(2), x) for x in accuracies
        )
        called += getattr(paired, statistic)(a, b, design, Resampling(seed=trial)).p_value <= 0.05
    return called / trials
