"""The layout of each command's JSON, and of the tables that exist only as exports."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from itertools import combinations_with_replacement
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from posebench_cli.alignment.fitting import PARAMETERS, Fit
from posebench_cli.api.checking import CheckResult
from posebench_cli.api.comparison import Comparison
from posebench_cli.api.evaluation import Evaluation
from posebench_cli.api.uncertainty import ReferenceUncertainty
from posebench_cli.findings import Finding
from posebench_cli.output.verdicts import verdict
from posebench_cli.pipeline.align import Alignment
from posebench_cli.settings import PATH_FIELDS, spell_threshold

SCHEMA = 1
Document: TypeAlias = dict[str, Any]


def scores(result: Evaluation | Comparison) -> Document:
    body = _comparison(result) if isinstance(result, Comparison) else _evaluation(result)
    rows = {} if result.settings.summary_only else {"images": result.images}
    return _framed(result, counts=result.counts, **body, **rows)


def _evaluation(result: Evaluation) -> Document:
    return {
        "group_counts": result.group_counts,
        **_context(result),
        **_method(result),
        "summary": result.summary,
    }


def _comparison(result: Comparison) -> Document:
    names = np.array(result.leader.qualified_names, dtype=object)
    disagreements = [
        {
            "a": d.a,
            "b": d.b,
            "metric": d.metric,
            "num_only_a": len(d.only_a),
            "num_only_b": len(d.only_b),
        }
        | (
            {}
            if result.settings.summary_only
            else {"only_a": names[d.only_a], "only_b": names[d.only_b]}
        )
        for d in result.disagreements
    ]
    methods = [
        {
            "method": label,
            "rank": result.ranked.index(label) + 1,
            "counts": each.counts,
            **_method(each),
        }
        for label, each in result.evaluations.items()
    ]
    return _context(result.leader) | {
        "methods": methods,
        "rank_by": result.rank_by,
        "leader": result.ranked[0] if result.has_leader else None,
        "baseline": result.baseline,
        "verdict": verdict(result),
        "summary": result.summary,
        "pairs": result.pairs,
        "disagreements": disagreements,
    }


def check(result: CheckResult) -> Document:
    return {
        "schema": SCHEMA,
        "settings": asdict(result.settings),
        "counts": result.counts,
        "unchecked": result.unchecked,
        "name_rules": result.name_rules,
        "faults": _findings(result.faults),
        "warnings": _findings(result.warnings),
    }


def uncertainty(result: ReferenceUncertainty) -> Document:
    covariances = [None if np.isnan(matrix[0, 0]) else matrix for matrix in result.covariances]
    images = result.images.assign(covariance=pd.Series(covariances, dtype=object))
    rows = {} if result.settings.summary_only else {"images": images}
    return _framed(result, counts=result.counts, summary=result.summary, **rows)


def alignments(by_scene: Mapping[str, Alignment]) -> Document:
    """With `{scene}`, the document of each scene under `scenes`."""
    found = {}
    for scene, result in by_scene.items():
        fits = [_fit(fit) | {"points": _points(fit)} for fit in result.fits]
        favoured = result.favoured.estimator
        found[scene] = _framed(result, counts=result.counts, favoured=favoured, fits=fits)
    scenes = [{"scene": scene} | document for scene, document in found.items()]
    return found.get("") or {"schema": SCHEMA, "scenes": scenes}


def rows_by_scene(
    rows_of: Callable[[Alignment], pd.DataFrame], by_scene: Mapping[str, Alignment]
) -> pd.DataFrame:
    table = pd.concat(rows_of(result).assign(scene=scene) for scene, result in by_scene.items())
    return table.drop(columns="scene") if "" in by_scene else table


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


def _framed(
    result: Evaluation | Comparison | ReferenceUncertainty | Alignment, **body: Any
) -> Document:
    hidden = dict.fromkeys(PATH_FIELDS if result.settings.summary_only else ())
    head = {
        "schema": SCHEMA,
        "signature": result.signature,
        "settings": asdict(result.settings) | hidden,
    }
    return head | body | {"warnings": _findings(result.warnings)}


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
        if not result.settings.summary_only
    ]
    context = {"query_origin": result.query_origin, "notes": result.notes}
    return context | ({"depth_bands": bands} if bands else {})


def _method(result: Evaluation) -> Document:
    """What differs from one method to the next."""
    secret, document = result.settings.summary_only, dict[str, Any]()
    document |= {"notes": result.notes, "remarks": result.remarks}
    if result.coverage_percent is not None:
        document["coverage_percent"] = result.coverage_percent
    if len(result.runs) > 1 and not secret:
        document["run_sources"] = [run.source for run in result.runs]
    fits = [
        {"scene": each.scene or None, "run": number, "uncertainty_px": each.uncertainty_px}
        | _fit(each.alignment.favoured)
        | {"cameras": len(each.alignment.favoured.names)}
        for number, run in enumerate(result.runs, 1)
        for each in run.fits
    ]
    return document | ({"fits": fits} if fits and not secret else {})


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
