"""The result of judging a reference by its own observations."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from posebench_cli.arrays import Floats
from posebench_cli.findings import Finding, counted
from posebench_cli.settings import Settings

QUANTILES = {"min": 0.0, "median": 0.5, "q75": 0.75, "q95": 0.95, "max": 1.0}


@dataclass(frozen=True, eq=False, kw_only=True)
class ReferenceUncertainty:
    images: pd.DataFrame
    """A row an image; NaN where `status` is not `ok`."""
    covariances: Floats
    """(images, 6, 6), over (dtheta in the camera's frame, dcentre in the world's)."""
    summary: pd.DataFrame
    """Quantiles of each radius, by group."""
    signature: str
    settings: Settings
    query_origin: str
    warnings: Sequence[Finding]

    @property
    def counts(self) -> dict[str, int]:
        return {"queries": len(self.images), "no_floor": int(self.images["floor_px"].isna().sum())}

    def __repr__(self) -> str:
        queries = counted(self.counts["queries"], "query", "queries")
        return f"<ReferenceUncertainty: {queries}, {self.counts['no_floor']:,} without a floor>"
