"""The data of the table of images, which `data.js` unpacks."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from posebench_cli.arrays import Ints
from posebench_cli.metrics.metric import length_unit
from posebench_cli.output.text import printable
from posebench_cli.results.drawings import Drawings, Outcome
from posebench_cli.results.scores import UNMATCHED, Scores, exported_columns

_SCORE = "times the threshold"
_LENGTHS = ["position_error", "median_depth"]


class Selection(NamedTuple):
    """Some images of one method. Its name, typed into the filter, chooses them."""

    name: str
    method: str
    images: Ints


def table(drawings: Drawings) -> pd.DataFrame:
    """A row for each method, run and listed image, the worst first."""
    runs = [
        _rows(drawings, method, run)
        for method in drawings.outcomes.values()
        for run in range(len(method.tables))
    ]
    return pd.concat(runs, ignore_index=True).sort_values(_SCORE, ascending=False, kind="stable")


def data(
    result: Scores, drawings: Drawings, rows: pd.DataFrame, selections: Iterable[Selection]
) -> dict[str, Any]:
    """An image is known by its row in the per-image table, and a method by its place."""
    methods = list(drawings.outcomes.values())
    places = {method.label: place for place, method in enumerate(methods)}
    columns = _shown_columns(result, rows)
    return {
        "columns": [_column(str(title), values) for title, values in columns.items()],
        "imageOfRow": rows["_image"].tolist(),
        "methodOfRow": rows["method"].map(places).tolist(),
        "isMiddleRun": rows["_is_middle_run"].astype(int).tolist(),
        "methods": [{"label": printable(m.label), "verdicts": _verdicts(m)} for m in methods],
        "threshold": methods[0].criterion.title,
        "hasScenes": bool(result.scenes),
        "selections": [
            {
                "name": printable(selection.name),
                "method": places[selection.method],
                "images": selection.images.tolist(),
            }
            for selection in selections
        ],
    }


def _rows(drawings: Drawings, method: Outcome, run: int) -> pd.DataFrame:
    images = drawings.listed
    whole = method.tables[run]
    rows = whole.iloc[images][exported_columns(whole)].copy()
    scores = method.run_scores[run, images]
    verdicts = np.select([scores < 1, scores >= 1], ["solved", "failed"], "")
    rows.insert(0, "method", method.label)
    rows.insert(2, f"at {method.criterion.title}", verdicts)
    rows.insert(3, _SCORE, scores)
    rows["run"] = run + 1
    is_lost = drawings.moves[method.label][run].is_lost[images]
    if is_lost.any():
        rows["lost run"] = np.where(is_lost, "lost", "")
    rows["_image"] = images
    rows["_is_middle_run"] = method.middle_runs[images] == run
    return rows[rows["status"] != UNMATCHED]


def _shown_columns(result: Scores, rows: pd.DataFrame) -> pd.DataFrame:
    shown = rows[exported_columns(rows)].copy()
    if len(result.methods) == 1:
        del shown["method"]
    if shown["point_source"].isna().all():  # A reference of poses alone is no fault of a method.
        shown["status"] = shown["status"].replace("no_points", "ok")
        shown = shown.drop(columns=["num_points", "max_reproj_px", "mean_reproj_px"])
    if shown["run"].max() == 1:
        del shown["run"]
    unit = length_unit(result.settings)
    if unit.symbol:
        for name in shown.columns.intersection(_LENGTHS):
            shown[name] *= unit.shown
            shown = shown.rename(columns={name: f"{name} ({unit.symbol})"})
    return shown.dropna(axis="columns", how="all")


def _verdicts(method: Outcome) -> str:
    """A letter for each image, listed or not: `s` if it is solved, `f` if it is failed."""
    return "".join(np.select([method.solves, method.fails], ["s", "f"], "-").tolist())


def _column(title: str, values: "pd.Series[Any]") -> dict[str, Any]:
    """Numbers have five digits, and are one text since JSON has no infinity. Texts are indexed."""
    title = printable(title)
    if pd.api.types.is_numeric_dtype(values):
        form = "{:.5g}" if pd.api.types.is_float_dtype(values) else "{}"
        spelled = " ".join(map(form.format, values.tolist()))
        return {"title": title, "numbers": spelled.replace("inf", "Infinity")}
    indices, texts = pd.factorize(values.fillna(""))
    return {"title": title, "texts": list(map(printable, texts)), "indices": indices.tolist()}
