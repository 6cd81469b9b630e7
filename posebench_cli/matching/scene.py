"""The queries of one scene, with the truth and every run's estimates row by row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from posebench_cli.findings import Finding
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.own_cameras import OwnCameras, fitted
from posebench_cli.matching.queries import Queries
from posebench_cli.points.supply import Supply
from posebench_cli.records.pose_set import PoseSet


@dataclass(frozen=True, eq=False, kw_only=True)
class MatchedScene:
    name: str
    """The name is empty if no path has `{scene}`."""
    reference: PoseSet
    queries: Queries
    runs: Sequence[Estimates]
    """The runs of all methods, one method after the other."""
    left_out: int = 0
    """How many queries `--only-submitted` has left out."""
    cameras: Sequence[Camera | None] = ()
    """One a query. Only the commands that measure pixel errors fill this field and the next."""
    camera_origin: str = ""
    supply: Supply | None = None
    why_no_points: str = "no query has a 3D point in view"
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()
    """The faults of the reference and the lists. Each run has its own."""

    @cached_property
    def truth(self) -> Poses:
        return self.queries.interpolated or self.reference.cam_from_world.take(self.queries.images)

    @cached_property
    def own_cameras(self) -> list[OwnCameras | None]:
        """One a run; None for a run without cameras."""
        return [fitted(run, self.cameras) if run.has_cameras else None for run in self.runs]

    @property
    def is_trajectory(self) -> bool:
        return self.reference.is_trajectory

    def without_points(self) -> "MatchedScene":
        runs = [replace(run, submission=run.submission.without_points()) for run in self.runs]
        return replace(self, reference=self.reference.without_points(), runs=runs, supply=None)
