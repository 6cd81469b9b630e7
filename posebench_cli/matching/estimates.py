"""A submission laid against the queries: one estimate a query, or the reason for none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.findings import Finding
from posebench_cli.geometry.poses import Poses, Similarity
from posebench_cli.records.pose_set import PoseSet


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimates:
    """One run of one method. The arrays have an entry a query, unless they say otherwise."""

    submission: PoseSet
    rows: Ints
    """Each query's row in the submission, or -1."""
    coverage: float = 0.0
    """The share of the reference's duration, or else of the queries, that has a valid pose."""
    own_queries: Bools | None = None
    """Where the runs have different queries: those that are this run's."""
    answers: Ints | None = None
    """For each moment of a timed reference, the query whose valid pose answers for it, or -1."""
    times_s: Floats | None = None
    """Where it is matched by time: that of each row of the submission, on the reference's clock."""
    method: int = 0
    unknown_rows: Sequence[int] = ()
    """The submission's rows that name no image of the reference at all."""
    ref_from_submission: Similarity | None = None
    ate_run: "Estimates | None" = None
    """The same run under a least-squares fit, where the other metrics have another."""
    has_free_turn: bool = False
    """Whether its fit is by positions that do not fix the rotation."""
    is_unalignable: bool = False
    """Whether it has too few poses for the alignment that was asked for, and so none to score."""
    is_lost: bool = False
    """Whether it has too little for the errors of what it has to mean anything."""
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()

    def __getitem__(self, positions: Ints) -> "Estimates":
        """The estimates of these queries alone, which are then the denominator."""
        return replace(
            self, rows=self.rows[positions], own_queries=self.counted[positions], answers=None
        )

    def among(self, is_own: Bools) -> "Estimates":
        """The run with only these of the queries as its own."""
        return replace(self, rows=np.where(is_own, self.rows, -1), own_queries=is_own)

    @property
    def counted(self) -> Bools:
        """False for a query that only another run has."""
        return np.ones(len(self.rows), bool) if self.own_queries is None else self.own_queries

    @cached_property
    def sub_models(self) -> Ints:
        """The sub-model of each query's pose, where 0 is the largest; -1 if it has no line."""
        known = self.submission.sub_models
        return np.where(self.rows < 0, -1, 0 if known is None else known[self.rows])

    @cached_property
    def as_submitted(self) -> Poses:
        """`cam_from_world`, each in its own sub-model's frame; NaN if it is absent or invalid."""
        return self._poses(self.rows >= 0)

    @cached_property
    def unaligned(self) -> Poses:
        """The poses of the largest sub-model alone, since the others are in other frames."""
        if (self.sub_models > 0).any():
            return self._poses(self.sub_models == 0)
        return self.as_submitted

    @cached_property
    def cam_from_world(self) -> Poses:
        """The poses as they are scored, after any alignment."""
        if self.is_unalignable:
            return self._poses(np.zeros(len(self.rows), bool))
        fit = self.ref_from_submission
        return fit.move(self.unaligned) if fit else self.unaligned

    @property
    def missing(self) -> Bools:
        return self.counted & (self.sub_models != 0)

    @property
    def invalid(self) -> Bools:
        return (self.sub_models == 0) & ~self.unaligned.valid

    @property
    def extra(self) -> int:
        """How many of the submission's poses no query uses."""
        uses = np.bincount(self.rows[self.rows >= 0])
        return len(self.submission.names) - int(np.count_nonzero(uses))

    @property
    def has_cameras(self) -> bool:
        return any(self.submission.cameras or ())

    def _poses(self, kept: Bools) -> Poses:
        return self.submission.cam_from_world.take(np.where(kept, self.rows, -1))
