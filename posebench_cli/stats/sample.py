"""One method's errors on one group, and how much independent evidence they hold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.stats import dependence, rigs
from posebench_cli.stats.dependence import Dependence
from posebench_cli.stats.design import Design, Layout, Stratum
from posebench_cli.stats.variance import Variance

_BODY, _TAILS = [0.2, 0.5, 0.8], [0.9, 0.97, 0.99]
"""The quantiles of the errors that serve as thresholds."""
_MIN_TAIL = 8


@dataclass(frozen=True, eq=False)
class Sample:
    errors: Floats
    """(k, n), a row for each run and kind of error: non-negative, perhaps infinite, never NaN."""
    design: Design
    _known: dict[Layout, list[Dependence]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def layout(self) -> Layout:
        tau = max(self.dependences(self.design.without_rigs)).tau
        leaders = rigs.leaders(self.errors, self.design, tau)
        alone = np.array_equal(leaders, np.arange(len(leaders)))
        return self.design.without_rigs if alone else self.design.layout(leaders)

    def dependences(self, layout: Layout) -> list[Dependence]:
        """One a stratum."""
        if layout not in self._known:
            self._known[layout] = [self._dependence(stratum) for stratum in layout.strata]
        return self._known[layout]

    @cached_property
    def sizes(self) -> Floats:
        """Each stratum's effective n."""
        taus = [found.tau for found in self.dependences(self.layout)]
        return np.array([len(stratum.rows) for stratum in self.layout.strata]) / taus

    @property
    def effective_n(self) -> float:
        return round(1 / float(self.unit_variance.value), 6)

    @cached_property
    def is_independent(self) -> bool:
        return self.layout == self.design.without_rigs and math.isinf(self.unit_variance.dof)

    @cached_property
    def unit_variance(self) -> Variance:
        return self.shared_variance(np.ones(self.errors.shape[1]))

    def shared_variance(self, deviations: Floats) -> Variance:
        """Of the mean of values that have these (n,) standard deviations and the effective n."""
        scales = np.array([s.weight * deviations[s.rows[0]] for s in self.layout.strata])
        terms, (_, dofs) = scales**2 / self.sizes, np.transpose(self.dependences(self.layout))
        # At some threshold one stratum may hold all the variance, so the degrees of freedom are
        # averaged, not added.
        noise = terms @ (1 / dofs)
        return Variance(terms.sum(), terms.sum() / noise if noise else math.inf)

    def variance(self, series: Floats) -> Variance:
        """Of the mean of an (n,) series, from its own lowest frequencies."""
        return Variance(
            *np.array(variances(series[None], [self], np.array([[0]]), self.layout)).ravel()
        )

    def _dependence(self, stratum: Stratum) -> Dependence:
        """That of passing a threshold: a typical one, or a loose one if failures come in bursts."""
        moments = stratum.rows[stratum.starts]
        tails = [level for level in _TAILS if (1 - level) * len(moments) > _MIN_TAIL]
        passes = _passes(self.errors[:, stratum.rows], np.array(_BODY + tails))
        totals, tau, dof = stratum.totals(passes), *Dependence()
        if dependence.stands_out(totals.sum(axis=0), self.design.sequences[moments]):
            body = np.vstack(list(totals[: len(_BODY)]))
            tau, dof = max(map(dependence.estimate, [body, *totals[len(_BODY) :]]))
            # Where a few failures are all that varies, each burst is one degree of freedom. The
            # squares of a standardised event vary by about one over its chance.
            chance = np.mean(body**2) ** 2 / max(np.var(body**2), np.mean(body**2) ** 2 / 1e3)
            dof = min(dof, max(round(chance * len(moments) / tau), 3))
        if len(moments) < len(stratum.rows):
            # Kish's design effect of the rig.
            squares = np.vdot(passes, passes)
            copies = (
                np.vdot(totals, totals) / squares if squares else len(stratum.rows) / len(moments)
            )
            tau *= max(float(copies), 1)
        return Dependence(float(tau), dof)


def variances(series: Floats, samples: Sequence[Sample], sides: Ints, layout: Layout) -> Variance:
    """Of the means of (m, n) series. The fewest frequencies among `samples[sides[:, i]]` count."""
    used, places = np.unique(sides, return_inverse=True)
    dofs = np.array([samples[index].dependences(layout) for index in used])[..., 1]
    terms = []
    for stratum, dof in zip(
        layout.strata, dofs[places.reshape(sides.shape)].min(axis=0).T, strict=True
    ):
        values, free = series[:, stratum.rows], max(len(stratum.starts) - 1, 1)
        totals = stratum.totals(values - values.mean(axis=1, keepdims=True))
        scale = (stratum.weight / len(stratum.rows)) ** 2 * (free + 1) / free
        terms.append(
            Variance(scale * dependence.long_run_variances(totals, dof), dof.clip(max=free))
        )
    return Variance.total(terms)


def _passes(errors: Floats, levels: Floats) -> Floats:
    """(levels, k, n): whether each error lies below that quantile, standardised."""
    ordered = np.sort(errors)
    cuts = ordered.T[(levels * errors.shape[1] + 1e-6).astype(int), :, None]
    passes = (errors < cuts) | (errors == ordered[:, :1])
    shares = passes.mean(axis=-1, keepdims=True)
    return np.asarray((passes - shares) / np.sqrt(shares * (1 - shares) + 1e-300))
