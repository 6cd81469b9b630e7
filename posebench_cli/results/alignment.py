"""The result of fitting one frame to another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from posebench_cli import digest
from posebench_cli.alignment import fitting
from posebench_cli.alignment.fitting import PARAMETERS, Fit
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.findings import Finding, counted
from posebench_cli.records.lists import PointSet
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings


@dataclass(frozen=True, eq=False, kw_only=True)
class Alignment:
    fits: Sequence[Fit]
    names: Sequence[str]
    """Of the pairs, outliers included."""
    pairs: Pairs
    source: PoseSet | PointSet
    """The whole second input."""
    settings: Settings
    warnings: Sequence[Finding]

    def __repr__(self) -> str:
        fit = self.favoured
        return (
            f"<Alignment: {self.settings.align} by {fit.estimator} on "
            f"{counted(len(self.names), 'pair')}, {counted(len(fit.outliers), 'outlier')}, "
            f"scale {float(fit.ref_from_source.scale):.5g}>"
        )

    @property
    def favoured(self) -> Fit:
        return fitting.favoured(self.fits)

    @property
    def aligned(self) -> PoseSet | PointSet:
        """The second input, moved by the favoured fit. Other sub-models have no place in it."""
        fit, source = self.favoured.ref_from_source, self.source
        if isinstance(source, PoseSet):
            largest = source.largest_model()
            return largest.moved_to(fit.move(largest.cam_from_world))
        known = source.covariances
        turned = None if known is None else fit.linear @ known @ fit.linear.T
        return replace(source, xyz=fit.apply(source.xyz), covariances=turned)

    @property
    def counts(self) -> dict[str, int]:
        return {
            "pairs": len(self.names),
            "outliers": len(self.favoured.outliers),
            "unpaired": max(len(self.source.names) - len(self.names), 0),
        }

    @property
    def signature(self) -> str:
        return self.settings.signature(digest.of(*self.names, self.pairs.ref), len(self.names))


def fit_record(fit: Fit) -> dict[str, Any]:
    return {
        "estimator": fit.estimator,
        "quaternion": fit.ref_from_source.wxyz,
        "translation": fit.ref_from_source.translation,
        "scale": fit.ref_from_source.scale,
        "bias": fit.bias,
        "covariance": fit.covariance,
        "intervals": parameter_table(fit),
        "rotation_rms_deg": fit.rotation_rms_deg,
        "median_position_error": fit.median_position_error,
        "median_rotation_error_deg": fit.median_rotation_error_deg,
        "outliers": list(fit.outliers),
    }


def parameter_table(fit: Fit) -> pd.DataFrame:
    table = pd.DataFrame({"parameter": PARAMETERS[: len(fit.parameters)], "value": fit.parameters})
    table[["low", "high"]] = np.nan if fit.intervals is None else fit.intervals
    table["bias"] = np.nan if fit.bias is None else fit.bias
    table["standard_error"] = np.nan if fit.covariance is None else np.sqrt(np.diag(fit.covariance))
    return table
