"""Coverage of the intervals, and the size and power of the paired tests, on simulated errors."""

import numpy as np
from scipy import integrate, signal, stats

from posebench_cli.stats import paired
from posebench_cli.stats.design import Design
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.statistic import AREA, MEDIAN, SHARE

STATISTICS = SHARE, AREA, MEDIAN


def design_of(count, **labels):
    """One sequence of distinct moments, unless `labels` say otherwise."""
    same = dict.fromkeys(["sequences", "strata", "parts"], np.zeros(count, dtype=int))
    return Design(**same | {"moments": np.arange(count)} | labels)


def scenes_of(scenes, images):
    labels = np.repeat(np.arange(scenes), images)
    return design_of(len(labels), sequences=labels, strata=labels, parts=labels)


def interval_of(statistic, scores, design=None, confidence=0.95):
    scores = np.atleast_2d(scores)
    sample = Sample(scores, design or design_of(scores.shape[1]))
    return statistic.interval(scores, sample, confidence)


def estimate_of(statistic, scores, sample):
    return paired.Estimate(
        interval=statistic.interval(scores, sample, 0.95),
        linear=statistic.linearise(scores, sample),
        sample=sample,
    )


def between(a, b, largest=np.inf):
    """The difference of two estimates, as plain numbers."""
    found = paired.differences([a, b], np.array([[0], [1]]), 0.95, largest)
    return paired.Differences(*(float(each[0]) for each in found))


def difference_of(statistic, a, b, design=None):
    scores = [np.atleast_2d(a), np.atleast_2d(b)]
    samples = [Sample(each, design or design_of(each.shape[1])) for each in scores]
    return _difference(statistic, scores, samples)


def _difference(statistic, scores, samples):
    estimates = [estimate_of(statistic, *each) for each in zip(scores, samples, strict=True)]
    return between(*estimates, statistic.largest)


def video(rng, shape, correlation):
    """Stationary Gaussian AR(1) series of unit variance, along the last axis."""
    shocks = rng.standard_normal(shape)
    shocks[..., 1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], shocks)


def scores(series, accuracy, binary=False):
    """Log-normal errors, of which `accuracy` lie below 1. Binary ones tell nothing more."""
    errors = np.exp(series - stats.norm.ppf(accuracy))
    return np.where(errors < 1, 0.0, np.inf) if binary else errors


def runs_of(rng, series, runs, correlation, run_noise):
    """A quarter of each run's variance is its own, and it is shifted whole by `run_noise`."""
    if runs == 1:
        return series[None]
    own = video(rng, (runs, len(series)), correlation)
    return np.sqrt(0.75) * series + own / 2 + run_noise * rng.standard_normal((runs, 1))


def true_value(statistic, accuracy, run_noise=0):
    shift, spread = stats.norm.ppf(accuracy), np.hypot(1, run_noise)
    if statistic is AREA:
        return integrate.quad(lambda t: stats.norm.cdf((np.log(t) + shift) / spread), 0, 1)[0]
    if statistic is SHARE:
        return stats.norm.cdf(shift / spread)
    return np.exp(run_noise**2 / 2 - shift)


def covered(intervals, truth):
    """The share of intervals that cover, and their mean width."""
    return np.mean([(x.low <= truth <= x.high, x.high - x.low) for x in intervals], axis=0)


def coverage(
    images,
    correlation,
    accuracies,
    trials,
    statistics=STATISTICS,
    binary=False,
    runs=1,
    run_noise=0,
):
    """(statistics, 2): the share covered and the mean width. Each accuracy is a scene."""
    rng, design, found = np.random.default_rng(1), scenes_of(len(accuracies), images), []
    for _ in range(trials):
        series = video(rng, (len(accuracies), images), correlation).ravel()
        series = runs_of(rng, series, runs, correlation, run_noise)
        errors = scores(series, np.repeat(accuracies, images), binary)
        sample = Sample(errors, design)
        found.append([each.interval(errors, sample, 0.95) for each in statistics])
    truths = [
        np.mean([true_value(each, accuracy, run_noise) for accuracy in accuracies])
        for each in statistics
    ]
    return np.array(list(map(covered, zip(*found, strict=True), truths)))


def burst_coverage(failures, trials):
    """Of an accuracy on 2,000 frames whose errors are independent, but for bursts of failure."""
    rng = np.random.default_rng(4)

    def trial():
        fails = video(rng, 2000, 0.95) > stats.norm.isf(failures)
        return interval_of(SHARE, np.where(fails, np.inf, rng.random(2000)))

    return covered((trial() for _ in range(trials)), 1 - failures)


def false_dependence(images, trials):
    """How often independent images get an effective n below their number."""
    rng, design = np.random.default_rng(3), design_of(images)
    samples = (Sample(rng.random((1, images)), design) for _ in range(trials))
    return np.mean([sample.effective_n < images for sample in samples])


def rig_of(cameras, moments):
    """Each camera is a sequence with the same file names."""
    sequences, names = np.divmod(np.arange(cameras * moments), moments)
    return design_of(len(names), sequences=sequences, moments=names)


def rig_coverage(moments, correlation, shared, trials):
    """Of an accuracy of 70 %, on three cameras that share this much of their variance."""
    rng, design = np.random.default_rng(5), rig_of(3, moments)

    def trial():
        common, *own = video(rng, (4, moments), correlation)
        series = np.sqrt(shared) * common + np.sqrt(1 - shared) * np.array(own)
        return interval_of(SHARE, scores(series.ravel(), 0.7), design)

    return covered((trial() for _ in range(trials)), 0.7)


def rejections(images, correlation, accuracies, trials, runs=1, run_noise=0):
    """How often each statistic calls two methods different. Half of their difficulty is shared."""
    rng, design, p_values = np.random.default_rng(2), design_of(images), []
    for _ in range(trials):
        shared, *own = video(rng, (3, images), correlation) / np.sqrt(2)
        errors = [
            scores(runs_of(rng, shared + series, runs, correlation, run_noise), accuracy)
            for series, accuracy in zip(own, accuracies, strict=True)
        ]
        samples = [Sample(each, design) for each in errors]
        p_values.append([_difference(each, errors, samples).p_value for each in STATISTICS])
    return np.mean(np.array(p_values) <= 0.05, axis=0)
