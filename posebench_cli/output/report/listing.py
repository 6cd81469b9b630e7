"""The data of the table of images, which `table.js` filters and sorts."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from posebench_cli.arrays import Ints
from posebench_cli.metrics import pose
from posebench_cli.metrics.metric import length_unit
from posebench_cli.output.text import printable
from posebench_cli.results.drawings import Outcome
from posebench_cli.results.scores import UNMATCHED, Scores, exported_columns

MAX_ROWS = 120_000
_LENGTHS = ["position_error", "median_depth"]


class Selection(NamedTuple):
    """Some methods' rows for some images. Its name, typed into the filter, chooses them."""

    name: str
    methods: Sequence[str]
    rows: Ints


def kept_images(methods: Sequence[Outcome], cited: Sequence[int]) -> Ints:
    """All, or as many as fit: those that the page draws, and then the worst of any method."""
    badness = np.fmax.reduce([method.scores for method in methods], initial=-1)
    order = np.lexsort((-badness, ~np.isin(np.arange(len(badness)), cited)))
    return np.sort(order[: max(MAX_ROWS // sum(len(m.tables) for m in methods), 1)])


def data(
    result: Scores, methods: Sequence[Outcome], images: Ints, selections: Iterable[Selection]
) -> dict[str, Any]:
    """Column by column, and the worst rows first."""
    table = pd.concat([_rows(method, images) for method in methods], ignore_index=True)
    table = table.sort_values("_score", ascending=False, kind="stable")
    unwanted = [name for name in table if str(name).startswith("_")]
    if len(result.methods) == 1:
        unwanted.append("method")
    if table["point_source"].isna().all():  # A reference of poses alone is no fault of a method.
        table["status"] = table["status"].replace("no_points", "ok")
        unwanted += ["num_points", "max_reproj_px", "mean_reproj_px"]
    if table["run"].max() == 1:
        unwanted.append("run")
    shown = table.drop(columns=unwanted).dropna(axis="columns", how="all")
    unit = length_unit(result.settings)
    for name in shown.columns.intersection(_LENGTHS) if unit.symbol else ():
        shown[name] *= unit.shown
        shown = shown.rename(columns={name: f"{name} ({unit.symbol})"})
    return {
        "columns": [_column(str(title), values) for title, values in shown.items()],
        "images": table["_image"].tolist(),
        "selections": [
            {
                "name": printable(each.name),
                "methods": list(map(printable, each.methods)),
                "images": np.intersect1d(each.rows, images).tolist(),
            }
            for each in selections
        ],
    }


def _rows(method: Outcome, images: Ints) -> pd.DataFrame:
    tables = []
    for number, (whole, scores) in enumerate(zip(method.tables, method.run_scores, strict=True), 1):
        table = whole.iloc[images][exported_columns(whole)]
        own = scores[images]
        table = table.assign(run=number, _score=own, _image=images)
        table.insert(0, "method", method.label)
        verdicts = np.select([own < 1, own >= 1], ["solved", "failed"], "")
        table.insert(list(table).index(pose.ERRORS[-1]) + 1, method.criterion.name, verdicts)
        tables.append(table[table["status"] != UNMATCHED])
    return pd.concat(tables)


def _column(title: str, values: "pd.Series[Any]") -> dict[str, Any]:
    """Numbers have five digits, and are one text since JSON has no infinity. Texts are indexed."""
    if pd.api.types.is_numeric_dtype(values):
        form = "{:.5g}" if pd.api.types.is_float_dtype(values) else "{}"
        spelled = " ".join(map(form.format, values.tolist()))
        return {"title": title, "numbers": spelled.replace("inf", "Infinity")}
    indices, texts = pd.factorize(values.fillna(""))
    return {"title": title, "texts": list(map(printable, texts)), "indices": indices.tolist()}
