"""`Errors` from the rows alone, which is all that results up to 0.3.0 have."""

from contextlib import suppress

import numpy as np
import pandas as pd

from posebench_cli.errors.layout import Layout
from posebench_cli.errors.method import Errors, Run, RunInScene, Wording
from posebench_cli.errors.sequences_and_rigs import arranged
from posebench_cli.errors.table import Table
from posebench_cli.errors.words import ALL, ATTRIBUTE_PREFIX
from posebench_cli.results.scores import Method, Scores

_WITHOUT_POSE = ("missing", "invalid")


def errors_of(method: Method, scores: Scores) -> Errors | None:
    """None unless every run has a row for each query. The audit tells whether that is enough."""
    if method.coverage_percent is not None:
        return None
    tables = [rows.drop(columns="run") for _, rows in method.images.groupby("run")]
    names = tables[0]["name"].tolist()
    if any(table["name"].tolist() != names for table in tables):
        return None
    layouts = [_layout(scene, tables[0], scores) for scene in scores.scenes or [""]]
    if sum(map(len, layouts)) != len(names) or not all(map(len, layouts)):
        return None
    return Errors(
        layouts=layouts,
        runs=[_run(Table.of_frame(table), layouts, method) for table in tables],
        settings=scores.settings,
        edges=dict(zip(layouts[0].attributes, map(_edges, scores.settings.by), strict=False)),
        wording=Wording(method.notes, method.remarks),
    )


def _edges(typed: str) -> list[float]:
    """Those at the end of `FILE:COLUMN:EDGES`, if any."""
    with suppress(ValueError):
        return [float(edge) for edge in typed.rpartition(":")[2].split(",")]
    return []


def _layout(scene: str, table: pd.DataFrame, scores: Scores) -> Layout:
    """A row's group is its scene, its lists joined by `+`, or both with `/` between."""
    prefix = f"{scene}/" if scene else ""
    rows = table[(table["group"] == scene) | table["group"].str.startswith(prefix)]
    labels = [group.removeprefix(prefix) for group in rows["group"]]
    lists: dict[str, list[int]] = {}
    for place, label in enumerate(labels):
        for each in [label] if prefix + label in scores.titles else label.split("+"):
            lists.setdefault(each, []).append(place)
    listed = [group.removeprefix(prefix) for group in scores.titles if group.startswith(prefix)]
    sequences, shots = arranged(rows["name"].tolist(), labels) if labels else [np.empty(0, int)] * 2
    return Layout(
        name=scene,
        digest=scores.signature.partition("|")[0],
        origin=scores.query_origin,
        sequences=sequences,
        shots=shots,
        lists={each: np.array(lists[each]) for each in listed if each in lists and each != ALL},
        attributes={
            name.removeprefix(ATTRIBUTE_PREFIX): rows[name].to_numpy()
            for name in rows.columns
            if name.startswith(ATTRIBUTE_PREFIX)
        },
    )


def _run(table: Table, layouts: list[Layout], method: Method) -> Run:
    has_pose = ~np.isin(table["status"], _WITHOUT_POSE)
    if "coverage" in method.metric_names:
        table = table.with_columns({"_coverage": has_pose})
    if "confidence" in table:
        table = table.with_columns({"_is_rated": table.has_values("confidence")})
    covered = np.split(has_pose, np.cumsum(list(map(len, layouts)))[:-1])
    scenes = [RunInScene(source="", places=np.arange(len(own)), covered=own) for own in covered]
    return Run(source="", table=table, scenes=scenes)
