"""The exports of `table`. They hold what was scored. Only the verdict allows for a sheet."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from posebench_cli.analysis import ranking
from posebench_cli.output import export_contents
from posebench_cli.output.tables import order_changes, wide_verdict
from posebench_cli.output.tables.wide_table import WideTable
from posebench_cli.output.tables.wide_verdict import Conclusion
from posebench_cli.results.references import Reference
from posebench_cli.results.scores import Scores


def summary(references: Sequence[Reference]) -> pd.DataFrame:
    """The columns of `compare`, and then each method's reference and rank."""
    tables = []
    for reference in references:
        table = reference.scores.summary
        ranks = table["method"].map(_ranks(reference.scores))
        tables.append(table.assign(reference=reference.title, rank=ranks))
    return pd.concat(tables, ignore_index=True)


def document(references: Sequence[Reference], table: WideTable) -> dict[str, Any]:
    """It has the keys of `compare` for the first reference, but no images."""
    first = references[0].scores
    conclusions = [wide_verdict.conclusion(table, block) for block in table.blocks]
    entries = list(map(_reference, references, conclusions))
    if len(references) > 1:
        for entry, reference in zip(entries, references, strict=True):
            entry["pairs"] = reference.scores.pairs
    changes = [
        {"group": each.group, "metric": each.metric.name, "leads": list(map(asdict, each.leads))}
        for each in order_changes.reversals_in(table)
    ]
    return {
        **export_contents.framed(first, counts=first.counts, **export_contents.comparison(first)),
        **conclusions[0]._asdict(),
        "references": entries,
        "summary": summary(references),
        "order_changes": changes,
    }


def _reference(reference: Reference, conclusion: Conclusion) -> dict[str, Any]:
    result = reference.scores
    methods = [
        {"method": label, "rank": rank, "counts": result.methods[label].counts}
        for label, rank in _ranks(result).items()
    ]
    return {
        "reference": reference.title,
        "signature": result.signature,
        "titles": result.titles,
        **conclusion._asdict(),
        "methods": methods,
        "notes": result.shared_notes,
    }


def _ranks(result: Scores) -> dict[str, int]:
    metric = result.ranking
    group = result.headline_group
    rows = {label: method.row(metric.name, group) for label, method in result.methods.items()}
    values = {label: row["value"] for label, row in rows.items() if row}
    ranks = ranking.ranks(metric, values, ranking.too_short(result, metric, group))
    return ranks | {label: len(values) + 1 for label in rows if label not in values}
