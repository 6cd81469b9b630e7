"""Coverage of the intervals, and the size and power of the paired tests, on simulated errors."""

import numpy as np
from scipy import integrate, signal, stats
from scipy.spatial.transform import Rotation

from posebench_cli.stats.design import Design
from posebench_cli.stats.resampling import Resampling
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.statistic import AREA, PAIR_MEAN, RMS, SHARE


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
    return statistic.interval(scores, sample, Resampling(confidence))


def difference_of(statistic, a, b, design=None):
    scores = [np.atleast_2d(a), np.atleast_2d(b)]
    samples = [Sample(each, design or design_of(each.shape[1])) for each in scores]
    return statistic.differences(scores, samples, [(0, 1)], Resampling())[0]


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


def coverage(statistic, images, correlation, accuracies, trials, binary=False, runs=1, run_noise=0):
    """Each accuracy is a scene."""
    rng, design = np.random.default_rng(1), scenes_of(len(accuracies), images)

    def trial():
        series = video(rng, (len(accuracies), images), correlation).ravel()
        series = runs_of(rng, series, runs, correlation, run_noise)
        return interval_of(statistic, scores(series, np.repeat(accuracies, images), binary), design)

    truth = np.mean([true_value(statistic, accuracy, run_noise) for accuracy in accuracies])
    return covered((trial() for _ in range(trials)), truth)


def false_dependence(images, trials):
    """How often independent images get an effective n below their number."""
    rng, design = np.random.default_rng(3), design_of(images)
    samples = (Sample(rng.random((1, images)), design) for _ in range(trials))
    return np.mean([sample.effective_n < images for sample in samples])


def rejections(statistic, images, correlation, accuracies, trials, runs=1, run_noise=0, scenes=1):
    """How often two methods are called different at 5 %. Half of their difficulty is shared."""
    rng, design, called = np.random.default_rng(2), scenes_of(scenes, images), 0
    for _ in range(trials):
        shared, *own = video(rng, (3, scenes, images), correlation).reshape(3, -1) / np.sqrt(2)
        a, b = (
            scores(runs_of(rng, shared + series, runs, correlation, run_noise), accuracy)
            for series, accuracy in zip(own, accuracies, strict=True)
        )
        called += difference_of(statistic, a, b, design).p_value <= 0.05
    return called / trials


def rms_coverage(steps, correlation, tails, trials):
    """Of the lengths of 3D steps. `tails` is the deviation of the logarithm of their scale."""
    rng, design = np.random.default_rng(4), design_of(steps)

    def trial():
        *axes, scale = video(rng, (4, steps), correlation)
        return interval_of(RMS, np.linalg.norm(axes, axis=0) * np.exp(tails * scale), design)

    return covered((trial() for _ in range(trials)), np.sqrt(3) * np.exp(tails**2))


def pair_gains(rng, images, noise_deg, failures, threshold_deg):
    """Each noisy camera's mean gain over its pairs, by their rotations and directions."""
    centres = rng.standard_normal((images, 3))
    noise = np.radians(noise_deg) * np.exp(rng.standard_normal((images, 1)) / 2)
    turns = Rotation.from_rotvec(noise * rng.standard_normal((images, 3)))
    moved, quaternions = centres + noise * rng.standard_normal((images, 3)), turns.as_quat()
    true, found = centres - centres[:, None], (moved - moved[:, None]) @ turns.as_matrix()
    lengths = np.linalg.norm(true, axis=2) * np.linalg.norm(found, axis=2) + np.eye(images)
    direction = np.arccos(((true * found).sum(axis=2) / lengths).clip(-1, 1))
    rotation = 2 * np.arccos(np.abs(quaternions @ quaternions.T).clip(0, 1))
    gains = (1 - np.degrees(np.maximum(rotation, direction)) / threshold_deg).clip(0, 1)
    posed = rng.random(images) >= failures
    return (gains * posed * posed[:, None] * (1 - np.eye(images))).sum(axis=1) / (images - 1)


def pair_coverage(images, noise_deg, failures, threshold_deg, trials):
    """The true value, the coverage and the mean width."""
    rng, design = np.random.default_rng(5), design_of(images)
    truth = np.mean([pair_gains(rng, 50, noise_deg, 0, threshold_deg) for _ in range(1000)])
    truth *= (1 - failures) ** 2
    gains = (pair_gains(rng, images, noise_deg, failures, threshold_deg) for _ in range(trials))
    return truth, *covered((interval_of(PAIR_MEAN, each, design) for each in gains), truth)
