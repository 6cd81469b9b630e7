import csv
import io
import json

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from posebench_cli import evaluate
from posebench_cli.output import exports
from tests.support import IDENTITY, document, posebench


def test_csv_guards_formulas_and_spells_failures():
    names = ["+b", "-c", "=a()", "@d", 'e,"f']
    images = evaluate(dict.fromkeys(names, IDENTITY), {"+b": IDENTITY}).images
    rows = list(csv.DictReader(io.StringIO(exports.to_csv(images))))
    assert [row["name"] for row in rows] == ["'+b", "'-c", "'=a()", "'@d", 'e,"f']
    assert [
        rows[1][key] for key in ("status", "position_error", "max_reproj_px", "point_source")
    ] == ["missing", "inf", "", ""]


def test_exports_keep_the_contracts_names_and_full_precision(sample):
    found, result = document("eval ref incomplete.txt"), evaluate("ref", "incomplete.txt")
    columns = [
        "name", "group", "status", "max_reproj_px", "mean_reproj_px", "position_error",
        "rotation_error_deg", "num_points", "point_source", "median_depth", "run",
    ]  # fmt: skip
    rows = list(csv.DictReader(io.StringIO(posebench("eval ref incomplete.txt --csv -").stdout)))
    assert list(rows[0]) == list(found["images"][0]) == columns
    errors = result.images["max_reproj_px"].tolist()
    assert [float(row["max_reproj_px"]) for row in rows] == errors
    assert [row["max_reproj_px"] or float("inf") for row in found["images"]] == errors
    assert found["summary"] == result.summary.assign(run_std=None).to_dict("records")
    assert list(found["summary"][0])[:7] == [
        "group",
        "metric",
        "value",
        "low",
        "high",
        "n",
        "effective_n",
    ]
    assert (found["schema"], found["signature"], found["counts"]) == (
        1,
        result.signature,
        result.counts,
    )


@given(
    st.lists(
        st.tuples(st.none() | st.text(), st.floats(), st.integers(-(2**62), 2**62), st.booleans())
    )
)
def test_json_reads_back_exactly(rows):
    titles = ["text", "%s", "count", "flag"]
    found = json.loads("".join(exports.to_json({"rows": pd.DataFrame(rows, columns=titles)})))[
        "rows"
    ]
    expected = [[text, x if np.isfinite(x) else None, count, flag] for text, x, count, flag in rows]
    assert found == [dict(zip(titles, row, strict=True)) for row in expected]


def test_a_long_table_is_one_list(monkeypatch):
    monkeypatch.setattr(exports, "_CHUNK_ROWS", 2)
    text = "".join(exports.to_json({"rows": pd.DataFrame({"i": range(5)})}))
    assert (json.loads(text), text.count("\n")) == ({"rows": [{"i": i} for i in range(5)]}, 9)
