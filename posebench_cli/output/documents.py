"""The layout of each command's JSON, and of the tables that exist only as exports."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import combinations_with_replacement
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from posebench_cli.alignment.fitting import PARAMETERS, Fit
from posebench_cli.api.alignment import Alignment
from posebench_cli.api.checking import CheckResult
from posebench_cli.api.comparison import Comparison
from posebench_cli.api.evaluation import Evaluation
from posebench_cli.api.uncertainty import ReferenceUncertainty
from posebench_cli.findings import Finding
from posebench_cli.output import remarks
from posebench_cli.settings import spell_threshold

SCHEMA = 1
Document: TypeAlias = dict[str, Any]


def evaluation(result: Evaluation, summary_only: bool = False) -> Document:
    return _framed(
        result,
        summary_only,
        counts=result.counts,
        group_counts=result.group_counts,
        **_context(result),
        **_alignments(result, summary_only),
        summary=result.summary,
        images=result.images,
    )


def comparison(result: Comparison, summary_only: bool = False) -> Document:
    names = np.array(result.leader.qualified_names, dtype=object)
    disagreements = [
        {
            "a": d.a,
            "b": d.b,
            "metric": d.metric,
            "num_only_a": len(d.only_a),
            "num_only_b": len(d.only_b),
        }
        | ({} if summary_only else {"only_a": names[d.only_a], "only_b": names[d.only_b]})
        for d in result.disagreements
    ]
    methods = [
        {"method": label, "rank": rank, "counts": each.counts, **_alignments(each, summary_only)}
        for rank, (label, each) in enumerate(result.evaluations.items(), 1)
    ]
    return _framed(
        result,
        summary_only,
        counts=result.counts,
        **_context(result.leader),
        methods=methods,
        rank_by=result.rank_by,
        verdict=remarks.verdict(result),
        summary=result.summary,
        pairs=result.pairs,
        disagreements=disagreements,
        images=result.images,
    )


def check(result: CheckResult) -> Document:
    return {
        "schema": SCHEMA,
        "settings": asdict(result.settings),
        "counts": result.counts,
        "unchecked": result.unchecked,
        "faults": _findings(result.faults),
        "warnings": _findings(result.warnings),
    }


def uncertainty(result: ReferenceUncertainty, summary_only: bool = False) -> Document:
    covariances = [None if np.isnan(matrix[0, 0]) else matrix for matrix in result.covariances]
    images = result.images.assign(covariance=pd.Series(covariances, dtype=object))
    return _framed(
        result, summary_only, counts=result.counts, summary=result.summary, images=images
    )


def alignment(result: Alignment) -> Document:
    fits = [_fit(fit) | {"points": _points(fit)} for fit in result.fits]
    return _framed(
        result, False, counts=result.counts, favoured=result.favoured.estimator, fits=fits
    )


def uncertainty_rows(result: ReferenceUncertainty) -> pd.DataFrame:
    axes = ("rx", "ry", "rz", "cx", "cy", "cz")
    titles = [f"cov_{a}_{b}" for a, b in combinations_with_replacement(axes, 2)]
    rows, columns = np.triu_indices(6)
    return result.images.join(pd.DataFrame(result.covariances[:, rows, columns], columns=titles))


def corrected_point_rows(result: Alignment) -> pd.DataFrame:
    tables, (rows, columns) = [], np.triu_indices(3)
    for fit in result.fits:
        table = pd.DataFrame({"estimator": fit.estimator, "name": fit.names})
        table[["x", "y", "z"]] = fit.corrected
        known = fit.point_covariances
        table[["cxx", "cxy", "cxz", "cyy", "cyz", "czz"]] = (
            np.nan if known is None else known[:, rows, columns]
        )
        tables.append(table)
    return pd.concat(tables)


def parameter_rows(result: Alignment) -> pd.DataFrame:
    tables = {fit.estimator: _parameters(fit) for fit in result.fits}
    return pd.concat(tables, names=["estimator"]).reset_index(level=0)


def without_names(findings: Sequence[Finding], summary_only: bool) -> Sequence[Finding]:
    return (
        [replace(found, examples=(), lines=()) for found in findings] if summary_only else findings
    )


def _framed(
    result: Evaluation | Comparison | ReferenceUncertainty | Alignment,
    summary_only: bool,
    **body: Any,
) -> Document:
    if summary_only:
        del body["images"]
    head = {"schema": SCHEMA, "signature": result.signature, "settings": asdict(result.settings)}
    return head | body | {"warnings": _findings(without_names(result.warnings, summary_only))}


def _findings(findings: Sequence[Finding]) -> list[Document]:
    return [
        {"code": f.code, "message": str(f), "file": f.file, "lines": f.lines, "names": f.examples}
        for f in findings
    ]


def _context(result: Evaluation) -> Document:
    bands = [
        asdict(band)
        | {
            "position_equivalents": {
                spell_threshold(t): t * band.position_per_px for t in result.settings.thresholds
            }
        }
        for band in result.groups.depth_bands
    ]
    context = {"query_origin": result.query_origin, "notes": result.notes}
    return context | ({"depth_bands": bands} if bands else {})


def _alignments(result: Evaluation, summary_only: bool) -> Document:
    """The transform gives away the reference's frame, so a bare summary leaves it out."""
    fits = [
        {"scene": scene or None, "estimator": aligned.favoured.estimator, "uncertainty_px": pixels}
        | ({} if summary_only else _fit(aligned.favoured))
        for scene, (aligned, pixels) in result.alignments.items()
    ]
    return {"fits": fits} if fits else {}


def _fit(fit: Fit) -> Document:
    return {
        "estimator": fit.estimator,
        "quaternion": fit.ref_from_source.wxyz,
        "translation": fit.ref_from_source.translation,
        "scale": fit.ref_from_source.scale,
        "bias": fit.bias,
        "covariance": fit.covariance,
        "intervals": _parameters(fit),
        "rotation_rms_deg": fit.rotation_rms_deg,
        "median_position_error": fit.median_position_error,
        "median_rotation_error_deg": fit.median_rotation_error_deg,
        "outliers": list(fit.outliers),
    }


def _parameters(fit: Fit) -> pd.DataFrame:
    table = pd.DataFrame({"parameter": PARAMETERS[: len(fit.parameters)], "value": fit.parameters})
    table[["low", "high"]] = np.nan if fit.intervals is None else fit.intervals
    table["bias"] = np.nan if fit.bias is None else fit.bias
    table["standard_error"] = np.nan if fit.covariance is None else np.sqrt(np.diag(fit.covariance))
    return table


def _points(fit: Fit) -> list[Document]:
    unknown = [None] * len(fit.names)
    covariances, axes = (
        unknown if x is None else x.tolist() for x in (fit.point_covariances, fit.ellipsoid_axes)
    )
    keys = ("name", "corrected", "covariance", "ellipsoid_axes")
    rows = zip(fit.names, fit.corrected.tolist(), covariances, axes, strict=True)
    return [dict(zip(keys, row, strict=True)) for row in rows]
