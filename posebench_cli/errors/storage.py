"""The key `errors` of the JSON: what an analysis needs beside the rows of `images`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from posebench_cli.errors import packing, shapes
from posebench_cli.errors.layout import Layout
from posebench_cli.errors.method import Errors, Run, RunInScene, pair_curve_deg
from posebench_cli.errors.packing import packed, packed_integers, unpacked, unpacked_integers
from posebench_cli.errors.shapes import NUMBER, NUMBER_OR_NULL, require
from posebench_cli.errors.table import Table
from posebench_cli.findings import Finding
from posebench_cli.settings import Settings

_ARRAY = packing.SHAPE
_INTEGERS = packing.INTEGERS_SHAPE
_LAYOUT = {
    "name": str,
    "digest": str,
    "origin": str,
    "is_trajectory": bool,
    "is_timed": bool,
    "left_out": int,
    "sequences": _INTEGERS,
    "shots": _INTEGERS,
    "lists": {"*": _INTEGERS},
    "attributes": {"*": _ARRAY},
    "moments?": _INTEGERS,
    "moment_s": NUMBER_OR_NULL,
    "path?": [[NUMBER]],
}
_RUN_IN_SCENE = {
    "source": str,
    "places": _INTEGERS,
    "answers?": _INTEGERS,
    "covered": _ARRAY,
    "extra": int,
    "is_lost": bool,
    "is_absent": bool,
    "fit?": int,
    "pair_recall?": [NUMBER],
    "warnings": [int],
}
_RUN = {
    "source": str,
    "scenes": [_RUN_IN_SCENE],
    "columns": [str],
    "failures": {"*": _INTEGERS},
    "hidden": {"*": _ARRAY},
}
_ERRORS = {"layouts": [_LAYOUT], "edges": {"*": [NUMBER]}, "runs": [_RUN]}
_MOST_VALUES_A_ROW = 100
_MOST_VALUES_WITHOUT_A_ROW = 20_000_000
"""A timed reference may have far more stamps than its runs have poses."""
_Record = Mapping[str, Any]


def record(errors: Errors, fits: Sequence[_Record], warnings: Sequence[Finding]) -> dict[str, Any]:
    """The method's fits and warnings stand in the JSON already, so this has their indices."""
    fit_indices = iter(range(len(fits)))
    warning_indices = {warning: index for index, warning in enumerate(warnings)}

    def of_scene(own: RunInScene) -> dict[str, Any]:
        optional = {
            "answers": None if own.answers is None else packed_integers(own.answers),
            "fit": None if own.fit is None else next(fit_indices),
            "pair_recall": None if own.pair_recall is None else own.pair_recall.tolist(),
        }
        return {
            "source": own.source,
            "places": packed_integers(own.places),
            "covered": packed(own.covered),
            "extra": own.extra,
            "is_lost": own.is_lost,
            "is_absent": own.is_absent,
            "warnings": [warning_indices[warning] for warning in own.warnings],
            **_given(optional),
        }

    return {
        "layouts": list(map(_layout_record, errors.layouts)),
        "edges": {title: list(edges) for title, edges in errors.edges.items()},
        "runs": [
            {"source": run.source, "scenes": list(map(of_scene, run.scenes)), **_columns(run.table)}
            for run in errors.runs
        ],
    }


def _layout_record(layout: Layout) -> dict[str, Any]:
    optional = {
        "moments": None if layout.moments is None else packed_integers(layout.moments),
        "path": None if layout.path is None else layout.path.tolist(),
    }
    return {
        "name": layout.name,
        "digest": layout.digest,
        "origin": layout.origin,
        "is_trajectory": layout.is_trajectory,
        "is_timed": layout.is_timed,
        "left_out": layout.left_out,
        "sequences": packed_integers(layout.sequences),
        "shots": packed_integers(layout.shots),
        "lists": {label: packed_integers(places) for label, places in layout.lists.items()},
        "attributes": {title: packed(values) for title, values in layout.attributes.items()},
        "moment_s": layout.moment_s,
        **_given(optional),
    }


def _columns(table: Table) -> dict[str, Any]:
    """In `images`, a failure is a null like any other. This tells them apart."""
    exported = table.exported()
    failures = {
        name: np.flatnonzero(np.isinf(table[name]))
        for name in exported
        if table[name].dtype.kind == "f"
    }
    return {
        "columns": list(exported),
        "failures": {name: packed_integers(rows) for name, rows in failures.items() if len(rows)},
        "hidden": {name: packed(table[name]) for name in table if name not in exported},
    }


def _given(optional: _Record) -> dict[str, Any]:
    return {key: value for key, value in optional.items() if value is not None}


def restored(
    stored: Any,
    images: pd.DataFrame,
    fits: Sequence[_Record],
    warnings: Sequence[Finding],
    settings: Settings,
) -> Errors:
    """`images` has the method's rows, with NaN for each null."""
    shapes.check(stored, _ERRORS, "errors")
    most = _MOST_VALUES_A_ROW * len(images) + _MOST_VALUES_WITHOUT_A_ROW
    require(packing.repeated_count(stored) <= most, "errors has an array that is too long")
    layouts = list(map(_layout, stored["layouts"]))
    names = {layout.name for layout in layouts}
    require(layouts and len(names) == len(layouts), "errors has no scene, or repeats one")
    for layout in layouts:
        require(layout.attributes.keys() == stored["edges"].keys(), "errors lacks an attribute")

    def of_scene(own: _Record, layout: Layout) -> RunInScene:
        places = unpacked_integers(own["places"], len(layout))
        require((np.diff(places) >= 0).all(), "errors has rows out of order")
        answers = None
        if layout.moments is not None:
            require("answers" in own and len(places), "errors lacks the answers of a trajectory")
            answers = unpacked_integers(own["answers"], len(places), len(layout.moments), least=-1)
        recall = np.array(own["pair_recall"], float) if "pair_recall" in own else None
        is_whole = recall is None or len(recall) == len(pair_curve_deg(settings))
        require(is_whole, "errors has a curve of the wrong length")
        require(own.get("fit", -1) < len(fits), "errors names a fit that is absent")
        require(max(own["warnings"], default=-1) < len(warnings), "errors names an absent warning")
        return RunInScene(
            source=own["source"],
            places=places,
            answers=answers,
            covered=unpacked(own["covered"], len(places if answers is None else answers)) == 1,
            extra=own["extra"],
            is_lost=own["is_lost"],
            is_absent=own["is_absent"],
            fit=fits[own["fit"]] if "fit" in own else None,
            pair_recall=recall,
            warnings=[warnings[index] for index in own["warnings"]],
        )

    every_row = Table.of_frame(images)
    runs = []
    for number, run in enumerate(stored["runs"], 1):
        require(len(run["scenes"]) == len(layouts), "errors lacks a scene of a run")
        scenes = list(map(of_scene, run["scenes"], layouts))
        rows = every_row.at(every_row["run"] == number)
        count = sum(len(scene.places) for scene in scenes)
        require(len(rows) == count > 0, "images and errors have different rows")
        runs.append(Run(source=run["source"], table=_table(run, rows), scenes=scenes))
    require(sum(len(run.table) for run in runs) == len(images), "images has rows of no run")
    return Errors(layouts=layouts, runs=runs, settings=settings, edges=stored["edges"])


def _layout(stored: _Record) -> Layout:
    count = len(unpacked(stored["sequences"]["steps"]))
    path = stored.get("path")
    require(path is None or {len(point) for point in path} == {3}, "errors has a wrong path")
    require(stored["moment_s"] is None or stored["moment_s"] > 0, "errors has a wrong moment_s")
    return Layout(
        name=stored["name"],
        digest=stored["digest"],
        origin=stored["origin"],
        is_trajectory=stored["is_trajectory"],
        is_timed=stored["is_timed"],
        left_out=stored["left_out"],
        sequences=unpacked_integers(stored["sequences"], count),
        shots=unpacked_integers(stored["shots"], count, count),
        lists={label: unpacked_integers(own, count) for label, own in stored["lists"].items()},
        attributes={title: unpacked(own, count) for title, own in stored["attributes"].items()},
        moments=unpacked_integers(stored["moments"], count) if "moments" in stored else None,
        moment_s=stored["moment_s"],
        path=None if path is None else np.array(path, float),
    )


def _table(run: _Record, rows: Table) -> Table:
    require({*run["failures"]} <= {*run["columns"]} <= {*rows}, "images lacks a column")
    columns = {name: rows[name] for name in run["columns"]}
    for name, failed in run["failures"].items():
        require(rows[name].dtype.kind in "if", f"the column {name[:60]!r} has the wrong type")
        columns[name] = rows[name].astype(float)
        failed_rows = unpacked_integers(failed, len(rows))
        require(np.isnan(columns[name][failed_rows]).all(), "images has a number for a failure")
        columns[name][failed_rows] = np.inf
    columns |= {name: unpacked(own, len(rows)) for name, own in run["hidden"].items()}
    return Table(columns, len(rows))
