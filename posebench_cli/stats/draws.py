"""The variance of a sum over images that are drawn together, or in a row.

Neighbouring frames err alike, so the variance of their sum is the power of their slowest waves. It
is taken from a fixed number of cosines, each of which is one degree of freedom (Lazarus, Lewis,
Stock and Watson, "HAR inference: recommendations for practice", JBES 36, 2018).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.stats.variance import NO_VARIANCE, Variance

COSINES = 5
"""In each scene. More would give narrower intervals, but miss slower drifts."""
_ROUNDING = 1e-24


def correlation_time(series: Floats, confidence: float) -> Variance:
    """For (k, n) centred series: the variance of their sums, over that for independent values.

    As for any interval, that of independent values stands unless the slow waves give a wider one.
    """
    in_a_row = replace(Draws.independent(np.arange(series.shape[1])), are_independent=False)
    power = sum(float(in_a_row.moves(each).long_run().value) for each in series)
    long_run = Variance(power / (float(np.vdot(series, series)) or 1), COSINES)
    return max(Variance(1.0, np.inf), long_run, key=lambda each: float(each.margin(confidence)))


class Moves(NamedTuple):
    """How far each image, or scene, moves a value. Those of two methods pair up by their ids."""

    ids: Ints
    each: Floats
    """They add up to zero."""
    wave_ids: Ints
    waves: Floats
    """The sizes of the slow cosines, scaled so that their squares add up to the variance."""
    wave_scenes: Ints
    """The scene of each wave, in rising order."""

    def scaled(self, factor: float) -> Moves:
        return self._replace(each=factor * self.each, waves=factor * self.waves)

    def if_independent(self) -> Variance:
        return of_independent(float(self.each @ self.each), len(self.ids))

    def long_run(self) -> Variance:
        return of_waves(self.waves, self.wave_scenes)


def of_independent(squares: Floats | float, count: Ints | int) -> Variance:
    """Of a sum of so many centred moves, from the sum of their squares."""
    dof = np.maximum(count - 1, 1)
    return Variance(squares * (dof + 1) / dof, dof * 1.0)


def of_waves(waves: Floats, scenes: Ints) -> Variance:
    """From (..., waves). The scenes are independent, so their variances add."""
    if not len(scenes):
        return NO_VARIANCE
    counts = np.bincount(scenes)
    counts = counts[counts > 0]
    starts = counts.cumsum() - counts
    by_scene = np.add.reduceat(waves**2, starts, axis=-1)
    # Where nothing varies, rounding must not decide the degrees of freedom.
    shares = by_scene + _ROUNDING
    shares /= shares.sum(axis=-1, keepdims=True)
    noise = (shares**2 / np.minimum(counts, COSINES)).sum(axis=-1)
    return Variance(by_scene.sum(axis=-1), 1 / noise)


@dataclass(frozen=True, eq=False, kw_only=True)
class Draws:
    """Ids for each image. The shots rise with time, series by series and scene by scene."""

    ids: Ints
    """In rising order."""
    shots: Ints
    """Images that were taken at once, as by a rig, are one draw."""
    sequences: Ints
    """The benchmark fixes them, so that the differences between them are not noise."""
    series: Ints
    """Its shots follow each other. It is a sequence, or the several of a rig's cameras."""
    scenes: Ints
    are_independent: bool = False

    @classmethod
    def independent(cls, ids: Ints) -> Draws:
        same = np.zeros_like(ids)
        return cls(
            ids=ids, shots=ids, sequences=same, series=same, scenes=same, are_independent=True
        )

    def moves(self, of_images: Floats) -> Moves:
        """From how far each image moves the value."""
        if self.are_independent:
            none = np.empty(0, int)
            return Moves(self.ids, of_images, none, np.empty(0), none)
        _, draw_of_image = self._draws
        sequence_of_image, sizes = self._sequences
        means = np.bincount(sequence_of_image, of_images) / sizes
        within = np.bincount(draw_of_image, of_images - means[sequence_of_image])
        basis = self._basis
        waves = np.add.reduceat(basis.cosines * within, basis.starts, axis=1).T[basis.is_used]
        return Moves(self.ids, of_images, basis.ids, waves, basis.scenes)

    @cached_property
    def _draws(self) -> tuple[Ints, Ints]:
        """The first image of each shot, and the shot of each image."""
        return np.unique(self.shots, return_index=True, return_inverse=True)[1:]

    @cached_property
    def _sequences(self) -> tuple[Ints, Ints]:
        _, of_image, sizes = np.unique(self.sequences, return_inverse=True, return_counts=True)
        return of_image, sizes

    @cached_property
    def _basis(self) -> _Basis:
        """A scene's series share its cosines by their lengths, and each has at least one."""
        first_images, _ = self._draws
        series = self.series[first_images]
        starts = np.flatnonzero(np.diff(series, prepend=series[0] - 1))
        lengths = np.diff(starts, append=len(series))
        scenes = self.scenes[first_images[starts]]
        _, scene_of_series = np.unique(scenes, return_inverse=True)
        shares = lengths / np.bincount(scene_of_series, lengths)[scene_of_series]
        counts = np.minimum(np.ceil(COSINES * shares - 1e-9), lengths - 1)

        orders = np.arange(COSINES)
        steps = np.arange(len(series)) - starts.repeat(lengths)
        cosines = np.outer(orders + 1, np.pi * (steps + 0.5) / lengths.repeat(lengths))
        np.cos(cosines, out=cosines)
        cosines *= np.sqrt(2 / counts.clip(min=1)).repeat(lengths)
        is_used = orders < counts[:, None]
        return _Basis(
            cosines=cosines,
            starts=starts,
            is_used=is_used,
            ids=(COSINES * series[starts, None] + orders)[is_used],
            scenes=scenes.repeat(counts.astype(int)),
        )


class _Basis(NamedTuple):
    cosines: Floats
    """(cosines, draws), which start anew in each series."""
    starts: Ints
    is_used: Bools
    """(series, cosines)."""
    ids: Ints
    scenes: Ints
