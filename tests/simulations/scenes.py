"""Reconstructions of many scenes, in each of which a method does well or badly as a whole."""

import numpy as np

from posebench_cli.stats import draws
from posebench_cli.stats.statistic import MAX_OVER_RUNS, MEDIAN, PAIR_MEAN, RMS_OVER_RUNS
from tests.simulations.intervals import between

IMAGES = 20
STATISTICS = {"pair AUC": PAIR_MEAN, "ATE": RMS_OVER_RUNS}
POOLED = {"median": MEDIAN, "RMS": RMS_OVER_RUNS, "maximum": MAX_OVER_RUNS}


def _values(statistic, noise):
    """An area of 1 / (1 + noise / 10), or an error that is the noise itself."""
    return 1 / (1 + noise / 10) if statistic is PAIR_MEAN else noise


def _estimate(statistic, noise):
    values = _values(statistic, noise)
    return draws.of_scenes(
        statistic,
        runs=values.mean(keepdims=True),
        scenes=values,
        weights=np.full(len(values), 1 / len(values)),
        images=IMAGES * len(values),
        confidence=0.95,
    )


def rejections(statistic, scenes, trials, ratio=1, shared=0):
    """How often a method is called different from one with `ratio` times its noise.

    A scene's noise is log-normal with a deviation of 1, of whose variance `shared` is common.
    """
    rng = np.random.default_rng(11)
    p_values = []
    for _ in range(trials):
        common, *own = rng.standard_normal((3, scenes))
        a, b = np.exp(np.sqrt(shared) * common + np.sqrt(1 - shared) * np.array(own))
        p_values.append(between(_estimate(statistic, a), _estimate(statistic, ratio * b)).p_value)
    return np.mean(np.array(p_values) <= 0.05)


def coverage(statistic, scenes, trials):
    rng = np.random.default_rng(12)
    truth = _values(statistic, np.exp(rng.standard_normal(10**5))).mean()
    noise = np.exp(rng.standard_normal((trials, scenes)))
    intervals = (_estimate(statistic, each).interval for each in noise)
    return np.mean([each.low <= truth <= each.high for each in intervals])


def pooled_rejections(statistic, scenes, trials, ratio=1):
    """The same for a statistic of all the scenes' errors together, as in the row `all`."""
    rng = np.random.default_rng(13)

    def estimate(factor):
        noise = factor * np.exp(rng.standard_normal((scenes, 1)))
        errors = noise * np.exp(rng.standard_normal((scenes, IMAGES)) / 2)
        return draws.of_pooled_scenes(
            statistic,
            runs=statistic.of_part(errors.reshape(1, -1)),
            scenes=draws.pseudo_values(statistic, list(errors)),
            images=errors.size,
            confidence=0.95,
        )

    return np.mean([between(estimate(1), estimate(ratio)).p_value <= 0.05 for _ in range(trials)])


def saturated_rejections(scenes, trials, threshold):
    """The same for a share of pairs that is near 100 %, except in a few scenes that fail whole.

    A scene fails where its noise passes `threshold`.
    """
    rng = np.random.default_rng(15)

    def estimate():
        noise = np.exp(rng.standard_normal(scenes))
        shares = 1 / (1 + (noise / threshold) ** 6)
        return draws.of_scenes(
            PAIR_MEAN,
            runs=shares.mean(keepdims=True),
            scenes=shares,
            weights=np.full(scenes, 1 / scenes),
            images=IMAGES * scenes,
            confidence=0.95,
        )

    return np.mean([between(estimate(), estimate()).p_value <= 0.05 for _ in range(trials)])
