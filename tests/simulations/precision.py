"""Coverage and false alarms of the area under the precision-recall curve, on simulated poses."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from posebench_cli.stats.precision import AVERAGE_PRECISION, signed_ranks
from posebench_cli.stats.statistic import Sample
from tests.simulations.estimates import between, covered, estimate_of
from tests.simulations.processes import video


class Method(NamedTuple):
    accuracy: float = 0.7
    insight: float = 0.8
    """The correlation of its confidence with the ease of an image."""
    levels: int = 0
    """How many different confidences it gives, if they are few."""
    missing: float = 0.05
    blunders: float = 0
    """The share of poses that are wrong, whatever their confidence."""

    def results(self, rng, difficulty, correlation):
        """(n,) scores."""
        noise, luck = video(rng, (2, len(difficulty)), correlation)
        confidences = np.sqrt(1 - self.insight**2) * noise - self.insight * difficulty
        if self.levels:
            confidences = np.floor(self.levels * stats.norm.cdf(confidences))
        errors = np.exp(difficulty - stats.norm.ppf(self.accuracy))
        errors[luck > stats.norm.isf(self.blunders)] = 1000
        is_missing = luck < stats.norm.ppf(self.missing)
        return signed_ranks(np.where(is_missing, np.nan, confidences), errors < 1)

    def true_value(self):
        rng = np.random.default_rng(0)
        scores = self.results(rng, rng.standard_normal(500_000), 0)
        return AVERAGE_PRECISION.value(Sample(scores, None))


METHODS = {
    "informative": Method(),
    "useless": Method(insight=0),
    "misleading": Method(insight=-0.5),
    "three levels": Method(levels=3),
    "nearly perfect": Method(accuracy=0.95, missing=0),
    "sure blunders": Method(accuracy=0.9, missing=0, blunders=0.03),
}


def _estimate(method, rng, difficulty, correlation):
    scores = method.results(rng, difficulty, correlation)
    return estimate_of(AVERAGE_PRECISION, scores)


def coverage(method, images, correlation, trials):
    """The share covered, and the mean width."""
    rng = np.random.default_rng(6)
    estimates = (
        _estimate(method, rng, video(rng, images, correlation), correlation) for _ in range(trials)
    )
    return covered((each.interval for each in estimates), method.true_value())


def rejections(methods, images, correlation, trials):
    """How often two methods are called different. Half of their difficulty is shared."""
    rng = np.random.default_rng(7)
    p_values = []
    for _ in range(trials):
        shared, *own = video(rng, (3, images), correlation) / np.sqrt(2)
        estimates = [
            _estimate(method, rng, shared + series, correlation)
            for method, series in zip(methods, own, strict=True)
        ]
        p_values.append(between(AVERAGE_PRECISION, *estimates).p_value)
    return np.mean(np.array(p_values) <= 0.05)
