"""One method's errors on one group, and how much independent evidence they hold."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.stats import dependence, rigs
from posebench_cli.stats.dependence import Dependence
from posebench_cli.stats.design import Arrangement, Design, Stratum
from posebench_cli.stats.variance import Variance

# The quantiles of the errors that serve as thresholds.
_BODY = [0.2, 0.5, 0.8]
_TAILS = [0.9, 0.97, 0.99]
_MIN_TAIL = 8
"""A tail must hold more images than this."""
_MIN_DOF = 3


@dataclass(frozen=True, eq=False)
class Sample:
    errors: Floats
    """(k, n), a row for each run and kind of error: perhaps infinite, never NaN."""
    design: Design
    _known: dict[Arrangement, list[Dependence]] = field(
        default_factory=dict, init=False, repr=False
    )

    @cached_property
    def arrangement(self) -> Arrangement:
        """With the rigs that the errors show."""
        tau = max(found.tau for found in self.dependences(self.design.without_rigs))
        leaders = rigs.leaders(self.errors, self.design, tau)
        alone = np.array_equal(leaders, np.arange(len(leaders)))
        return self.design.without_rigs if alone else self.design.arrangement(leaders)

    def dependences(self, arrangement: Arrangement) -> list[Dependence]:
        """One a stratum."""
        if arrangement not in self._known:
            self._known[arrangement] = [self._dependence(stratum) for stratum in arrangement.strata]
        return self._known[arrangement]

    def dofs(self, arrangement: Arrangement) -> Floats:
        return np.array([found.dof for found in self.dependences(arrangement)])

    @cached_property
    def sizes(self) -> Floats:
        """Each stratum's effective n."""
        taus = [found.tau for found in self.dependences(self.arrangement)]
        return np.array([len(stratum.rows) for stratum in self.arrangement.strata]) / taus

    @property
    def effective_n(self) -> float:
        return round(1 / float(self.unit_variance.value), 6)

    @cached_property
    def unit_variance(self) -> Variance:
        return self.shared_variance(np.ones(self.errors.shape[1]))

    def shared_variance(self, deviations: Floats) -> Variance:
        """Of the mean of values that have these (n,) standard deviations and the effective n."""
        scales = np.array([s.weight * deviations[s.rows[0]] for s in self.arrangement.strata])
        terms = scales**2 / self.sizes
        # At some threshold one stratum may hold all the variance, so the degrees of freedom are
        # averaged, not added.
        noise = terms @ (1 / self.dofs(self.arrangement))
        return Variance(terms.sum(), terms.sum() / noise if noise else math.inf)

    def variance(self, series: Floats) -> Variance:
        """Of the mean of an (n,) series, from its own lowest frequencies."""
        value, dof = variances(series[None], self.arrangement, self.dofs(self.arrangement)[None])
        return Variance(value[0], np.asarray(dof)[0])

    def _dependence(self, stratum: Stratum) -> Dependence:
        """That of passing a threshold: a typical one, or a loose one if failures come in bursts.

        So it rests on ranks alone, as the copula spectrum does (Dette, Hallin, Kley and Volgushev,
        Bernoulli 21, 2015), and is the same for every metric of these errors.
        """
        moments = stratum.rows[stratum.starts]
        tails = [level for level in _TAILS if (1 - level) * len(moments) > _MIN_TAIL]
        passes = _passes(self.errors[:, stratum.rows], np.array(_BODY + tails))
        totals = stratum.totals(passes)
        tau, dof = Dependence()
        if dependence.stands_out(totals.sum(axis=0), self.design.sequences[moments]):
            body = totals[: len(_BODY)].reshape(-1, len(moments))
            tau, dof = max(dependence.estimate(x) for x in [body, *totals[len(_BODY) :]])
            dof = min(dof, _bursts(body, len(moments) / tau))
        if len(moments) < len(stratum.rows):
            # The design effect of a rig's cameras (Kish, "Survey Sampling", 1965).
            cameras = len(stratum.rows) / len(moments)
            squares = np.vdot(passes, passes)
            tau *= max(float(np.vdot(totals, totals) / squares), 1) if squares else cameras
        return Dependence(tau, dof)


def variances(series: Floats, arrangement: Arrangement, dofs: Floats) -> Variance:
    """Of the means of (m, n) series, from (m, strata) numbers of frequencies."""
    terms = []
    for stratum, dof in zip(arrangement.strata, dofs.T, strict=True):
        values = series[:, stratum.rows]
        totals = stratum.totals(values - values.mean(axis=1, keepdims=True))
        free = max(len(stratum.starts) - 1, 1)
        scale = (stratum.weight / len(stratum.rows)) ** 2 * (free + 1) / free
        value = scale * dependence.long_run_variances(totals, dof)
        terms.append(Variance(value, dof.clip(max=free)))
    return Variance.total(terms)


def _bursts(passes: Floats, stretches: float) -> float:
    """Where a few failures are all that varies, each burst is one degree of freedom.

    An event of a small chance has a kurtosis of about one over that chance.
    """
    kurtosis = np.mean(passes**4) / (np.mean(passes**2) ** 2 or 1)
    return max(round(stretches / max(float(kurtosis) - 1, 1e-3)), _MIN_DOF)


def _passes(errors: Floats, levels: Floats) -> Floats:
    """(levels, k, n): whether each error lies below that quantile, standardised."""
    places: Ints = (levels * errors.shape[1] + 1e-6).astype(int)
    quantiles = np.sort(errors).T[places, :, None]
    # Where errors tie, the least still pass and the greatest still fail.
    passes = (errors < quantiles) | (errors == errors.min(axis=1, keepdims=True))
    shares = passes.mean(axis=-1, keepdims=True)
    deviations = np.sqrt(shares * (1 - shares) + 1e-300)
    return np.where(passes, (1 - shares) / deviations, -shares / deviations)
