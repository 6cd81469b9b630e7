"""The exports of `table`. They hold what was scored, and nothing of a sheet."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from posebench_cli.analysis import ranking
from posebench_cli.analysis.merging import Reference
from posebench_cli.analysis.reversals import Reversal
from posebench_cli.results.scores import SCHEMA, Scores


def summary(references: Sequence[Reference]) -> pd.DataFrame:
    """The columns of `compare`, and then each method's reference and rank."""
    tables = []
    for reference in references:
        table = reference.scores.summary
        ranks = table["method"].map(_ranks(reference.scores))
        tables.append(table.assign(reference=reference.title, rank=ranks))
    return pd.concat(tables, ignore_index=True)


def document(references: Sequence[Reference], reversals: Sequence[Reversal]) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "rank_by": references[0].scores.rank_by,
        "references": [_reference(reference) for reference in references],
        "summary": summary(references),
        "order_changes": [
            {
                "group": each.group,
                "metric": each.metric.name,
                "leads": list(map(asdict, each.leads)),
            }
            for each in reversals
        ],
    }


def _reference(reference: Reference) -> dict[str, Any]:
    result = reference.scores
    methods = [
        {"method": label, "rank": rank, "counts": result.methods[label].counts}
        for label, rank in _ranks(result).items()
    ]
    return {
        "reference": reference.title,
        "signature": result.signature,
        "titles": result.titles,
        "leader": result.leader,
        "methods": methods,
        "notes": reference.notes,
    }


def _ranks(result: Scores) -> dict[str, int]:
    metric = result.ranking
    group = result.headline_group
    values = {label: method.value(metric.name, group) for label, method in result.methods.items()}
    return ranking.ranks(metric, values, ranking.too_short(result, metric, group))
