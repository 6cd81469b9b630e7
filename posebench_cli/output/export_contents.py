"""The layout of each command's JSON, and of the tables that exist only as exports."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from itertools import combinations_with_replacement
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from posebench_cli.alignment.fitting import Fit
from posebench_cli.arrays import Floats
from posebench_cli.errors import storage
from posebench_cli.findings import Finding
from posebench_cli.metrics.floor_kinds import BUNDLE_COLUMNS
from posebench_cli.output.verdicts import verdict
from posebench_cli.results.alignment import Alignment, fit_record, parameter_table
from posebench_cli.results.checks import CheckResult
from posebench_cli.results.floors import ReferenceUncertainty
from posebench_cli.results.scores import SCHEMA, DepthBand, Method, Scores
from posebench_cli.settings import Settings, spell_threshold

Document: TypeAlias = dict[str, Any]


def scores(result: Scores) -> Document:
    if result.is_comparison:
        body = comparison(result)
        for entry in body["methods"]:
            entry |= _errors(result.methods[entry["method"]])
    else:
        body = _evaluation(result) | _errors(result.first)
    images = result.images
    rows = {"images": images} if len(images) else {}
    return framed(result, counts=result.counts, **body, **rows)


def _evaluation(result: Scores) -> Document:
    return {
        "group_counts": result.first.group_counts,
        **_context(result),
        **_method(result.first),
        "method": result.first.label,
        "rank_by": result.rank_by,
        "summary": result.summary,
    }


def comparison(result: Scores) -> Document:
    disagreements = [
        {key: value for key, value in vars(each).items() if value is not None}
        for each in result.disagreements
    ]
    methods = [
        {
            "method": method.label,
            "rank": result.ranked.index(method.label) + 1,
            "counts": method.counts,
            **_method(method),
            "group_counts": method.group_counts,
            "warnings": _findings(method.warnings),
        }
        for method in result.shown
    ]
    return _context(result) | {
        "methods": methods,
        "given_order": list(result.methods),
        "rank_by": result.rank_by,
        "leader": result.leader,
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
    body: Document = {"counts": result.counts, "summary": result.summary}
    if result.pair_floors_deg:
        body["pair_floor_deg"] = result.pair_floor_deg
        body["pair_floors"] = [
            {"scene": scene, "pair_floor_deg": degrees}
            for scene, degrees in result.pair_floors_deg.items()
        ]
    if len(result.cameras):
        body["cameras"] = result.cameras
    if len(result.images):
        body["images"] = _with_covariances(result, _as_matrices)
    return framed(result, **body)


def alignments(by_scene: Mapping[str, Alignment]) -> Document:
    """With `{scene}`, the document of each scene under `scenes`."""
    found = {}
    for scene, result in by_scene.items():
        fits = [fit_record(fit) | {"points": _points(fit)} for fit in result.fits]
        favoured = result.favoured.estimator
        found[scene] = framed(result, counts=result.counts, favoured=favoured, fits=fits)
    if "" in found:
        return found[""]
    scenes = [{"scene": scene} | document for scene, document in found.items()]
    return {"schema": SCHEMA, "scenes": scenes}


def rows_by_scene(
    rows_of: Callable[[Alignment], pd.DataFrame], by_scene: Mapping[str, Alignment]
) -> pd.DataFrame:
    table = pd.concat(rows_of(result).assign(scene=scene) for scene, result in by_scene.items())
    return table.drop(columns="scene") if "" in by_scene else table


def uncertainty_rows(result: ReferenceUncertainty) -> pd.DataFrame:
    return _with_covariances(result, _as_triangles)


def _with_covariances(
    result: ReferenceUncertainty, as_columns: Callable[[Floats], pd.DataFrame]
) -> pd.DataFrame:
    """The fixed map's columns and covariance come first, so that the bundle's move none of them."""
    images = result.images
    table = images.drop(columns=BUNDLE_COLUMNS, errors="ignore")
    table = table.join(as_columns(result.covariances))
    if not len(result.bundle_covariances):
        return table
    table = table.join(images[BUNDLE_COLUMNS])
    return table.join(as_columns(result.bundle_covariances).add_prefix("bundle_"))


def _as_matrices(covariances: Floats) -> pd.DataFrame:
    matrices = [None if np.isnan(matrix[0, 0]) else matrix for matrix in covariances]
    return pd.DataFrame({"covariance": pd.Series(matrices, dtype=object)})


def _as_triangles(covariances: Floats) -> pd.DataFrame:
    axes = ("rx", "ry", "rz", "cx", "cy", "cz")
    titles = [f"cov_{a}_{b}" for a, b in combinations_with_replacement(axes, 2)]
    rows, columns = np.triu_indices(6)
    return pd.DataFrame(covariances[:, rows, columns], columns=titles)


def corrected_point_rows(result: Alignment) -> pd.DataFrame:
    rows, columns = np.triu_indices(3)
    tables = []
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
    tables = {fit.estimator: parameter_table(fit) for fit in result.fits}
    return pd.concat(tables, names=["estimator"]).reset_index(level=0)


def framed(result: Scores | ReferenceUncertainty | Alignment, **body: Any) -> Document:
    return {
        "schema": SCHEMA,
        "signature": result.signature,
        "settings": asdict(result.settings),
        **body,
        "warnings": _findings(result.warnings),
    }


def _findings(findings: Sequence[Finding]) -> list[Document]:
    return [
        {"code": f.code, "message": str(f), "file": f.file, "lines": f.lines, "names": f.examples}
        for f in findings
    ]


def _context(result: Scores) -> Document:
    context: Document = {
        "query_origin": result.query_origin,
        "notes": result.notes,
        "titles": result.titles,
        "sole_group": result.sole_group,
        "scenes": result.scenes,
        "scene_digests": result.scene_digests,
    }
    if result.shared_notes:
        context["shared_notes"] = result.shared_notes
    if result.depth_bands:
        context["depth_bands"] = [_depth_band(band, result.settings) for band in result.depth_bands]
    return context


def _depth_band(band: DepthBand, settings: Settings) -> Document:
    equivalents = {spell_threshold(px): px * band.position_per_px for px in settings.thresholds}
    return asdict(band) | {"position_equivalents": equivalents}


def _method(method: Method) -> Document:
    """What differs from one method to the next."""
    document: Document = {
        "notes": method.notes,
        "remarks": method.remarks,
        "run_count": method.run_count,
    }
    if method.coverage_percent is not None:
        document["coverage_percent"] = method.coverage_percent
    if method.run_sources:
        document["run_sources"] = method.run_sources
    if method.fits:
        document["fits"] = method.fits
    return document


def _errors(method: Method) -> Document:
    """What `table` needs beside the images. Errors that were rebuilt from those add nothing."""
    if method.errors is None or method.errors.wording:
        return {}
    return {"errors": storage.record(method.errors, method.fits, method.warnings)}


def _points(fit: Fit) -> list[Document]:
    unknown = [None] * len(fit.names)
    covariances = unknown if fit.point_covariances is None else fit.point_covariances.tolist()
    axes = unknown if fit.ellipsoid_axes is None else fit.ellipsoid_axes.tolist()
    keys = ("name", "corrected", "covariance", "ellipsoid_axes")
    rows = zip(fit.names, fit.corrected.tolist(), covariances, axes, strict=True)
    return [dict(zip(keys, row, strict=True)) for row in rows]
