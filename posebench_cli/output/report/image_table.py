"""The data of the table of images, which `data.js` unpacks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from posebench_cli.analysis import solved
from posebench_cli.arrays import Floats, Ints
from posebench_cli.errors.table import is_exported
from posebench_cli.errors.words import UNMATCHED
from posebench_cli.metrics.metric import length_unit
from posebench_cli.output.report import sequences
from posebench_cli.output.text import printable
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Outcome, Scene, SingleImages

_LENGTHS = ["position_error", "median_depth"]


class Selection(NamedTuple):
    """Some images of one method. Its name, typed into the filter, chooses them."""

    name: str
    method: str
    images: Ints


def table(images: SingleImages) -> pd.DataFrame:
    """A row for each method, run and listed image, the worst first."""
    times = _times(images.scenes)
    parts = [
        rows for method in images.outcomes.values() for rows in _of_runs(method, images.listed)
    ]
    rows = pd.concat(parts, ignore_index=True)
    rows.insert(1, "time", times[rows["_image"]])
    return rows.sort_values("score", ascending=False, kind="stable")


def data(
    result: Scores, images: SingleImages, rows: pd.DataFrame, selections: Iterable[Selection]
) -> dict[str, Any]:
    """An image is known by its row in the per-image table, and a method by its place."""
    places = {label: place for place, label in enumerate(images.outcomes)}
    titles = _titles(result, images)
    columns = _shown_columns(result, rows)
    return {
        "columns": [_column(key, titles.get(key, key), columns[key]) for key in columns.columns],
        "imageOfRow": rows["_image"].tolist(),
        "methodOfRow": rows["method"].map(places).tolist(),
        "isMiddleRun": rows["_is_middle_run"].astype(int).tolist(),
        "methods": [
            {"label": printable(label), "verdicts": _letters(method.scores)}
            for label, method in images.outcomes.items()
        ],
        "threshold": images.criterion.title,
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


def _of_runs(method: Outcome, listed: Ints) -> Iterator[pd.DataFrame]:
    votes = _votes(np.array([run.scores[listed] for run in method.runs]))
    for index, run in enumerate(method.runs):
        scores = run.scores[listed]
        rows = run.table.exported().at(listed).to_frame()
        rows.insert(0, "method", method.label)
        rows.insert(2, "verdict", _verdicts(scores))
        rows.insert(3, "score", scores)
        rows.insert(4, "run", run.names[listed] if len(method.runs) > 1 else "")
        rows.insert(5, "votes", votes)
        rows.insert(6, "lost", np.where(run.is_lost[listed], "lost", ""))
        rows["_image"] = listed
        rows["_run"] = index
        rows["_is_middle_run"] = method.middle_runs[listed] == index
        yield rows[rows["status"] != UNMATCHED]


def _verdicts(scores: Floats) -> NDArray[np.str_]:
    return np.select([solved.solves(scores), solved.fails(scores)], ["solved", "failed"], "")


def _letters(scores: Floats) -> str:
    """For each image, listed or not: `s` if it is solved, `f` if it is failed, and else `-`."""
    return "".join(verdict[:1] or "-" for verdict in _verdicts(scores).tolist())


def _votes(run_scores: Floats) -> list[str]:
    """From (runs, images): where several runs have an image, how many solve it: `2 of 3`."""
    solving = solved.solves(run_scores).sum(axis=0).tolist()
    having = (~np.isnan(run_scores)).sum(axis=0).tolist()
    return [f"{a} of {b}" if b > 1 else "" for a, b in zip(solving, having, strict=True)]


def _times(scenes: Sequence[Scene]) -> NDArray[np.object_]:
    """(images,): a trajectory's seconds from its start, as in `12.35 s`. Other images have none."""
    times = np.full(scenes[-1].rows.stop, "", object)
    for sequence in (each for scene in scenes for each in sequences.of_scene(scene)):
        if sequence.clock.noun == "second":
            times[sequence.rows] = [f"{count} s" for count in sequence.spelled_counts]
    return times


def _titles(result: Scores, images: SingleImages) -> dict[str, str]:
    """Of the columns that are not headed by their keys."""
    symbol = length_unit(result.settings).symbol
    return {
        "verdict": f"at {images.criterion.title}",
        "score": "times the threshold",
        "votes": "solving runs",
        "lost": "lost run",
        **{key: f"{key} ({symbol})" for key in _LENGTHS if symbol},
    }


def _shown_columns(result: Scores, rows: pd.DataFrame) -> pd.DataFrame:
    """Those that say something, with lengths in the unit of the other tables."""
    shown = rows[[name for name in rows.columns if is_exported(name)]].copy()
    if len(result.methods) == 1:
        del shown["method"]
    if shown["point_source"].isna().all():  # A reference of poses alone is no fault of a method.
        shown["status"] = shown["status"].replace("no_points", "ok")
        shown = shown.drop(columns=["num_points", "max_reproj_px", "mean_reproj_px"])
    for key in shown.columns.intersection(_LENGTHS):
        shown[key] *= length_unit(result.settings).shown
    is_empty = shown.isna() | (shown == "")
    return shown.loc[:, ~is_empty.all()]


def _column(key: str, title: str, values: "pd.Series[Any]") -> dict[str, Any]:
    """Numbers have five digits, and are one text since JSON has no infinity. Texts are indexed."""
    heading = {"key": key, "title": printable(title)}
    if pd.api.types.is_numeric_dtype(values):
        form = "{:.5g}" if pd.api.types.is_float_dtype(values) else "{}"
        spelled = " ".join(map(form.format, values.tolist()))
        return {**heading, "numbers": spelled.replace("inf", "Infinity")}
    indices, texts = pd.factorize(values.fillna(""))
    return {**heading, "texts": list(map(printable, texts)), "indices": indices.tolist()}
