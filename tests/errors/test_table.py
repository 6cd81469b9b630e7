"""A table of plain arrays behaves as a frame of pandas does."""

import numpy as np
import pandas as pd

from posebench_cli.errors.table import Table

FIRST = {"name": ["a", "b"], "error": [1.5, np.inf], "_lost": [False, True]}
SECOND = {"name": ["c"], "reason": ["behind"], "points": [7]}


def test_one_value_fills_a_column():
    table = Table.of({"run": 2, "scene": "fire", "error": np.array([0.5, 1.0])}, 2)
    assert table.records() == [
        {"run": 2, "scene": "fire", "error": 0.5},
        {"run": 2, "scene": "fire", "error": 1.0},
    ]


def test_joining_leaves_what_a_part_lacks_unknown():
    joined = Table.joined([Table.of(FIRST, 2), Table.of(SECOND, 1)])
    expected = pd.concat([pd.DataFrame(FIRST), pd.DataFrame(SECOND)], ignore_index=True)
    assert list(joined) == list(expected)
    for name in ("error", "_lost", "points"):
        np.testing.assert_array_equal(joined.numbers(name), expected[name].astype(float))
    assert joined["reason"].tolist() == [None, None, "behind"]
    assert joined.texts("reason") == ["behind"]


def test_a_column_that_was_not_measured_has_nothing():
    table = Table.of(FIRST, 2)
    assert np.isnan(table.numbers("focal")).tolist() == [True, True]
    assert (table.texts("focal"), table.has_values("focal")) == ([], False)
    assert (table.is_flagged("focal"), table.is_flagged("_lost")) == (False, True)


def test_rows_are_chosen_by_number_or_by_mask():
    table = Table.of(FIRST, 2).exported()
    for rows in (np.array([1]), np.array([False, True])):
        assert len(table.at(rows)) == 1
        assert table.at(rows).records() == [{"name": "b", "error": np.inf}]


def test_a_frame_comes_back_as_it_was():
    frame = pd.DataFrame(FIRST | {"reason": [None, "behind"], "points": [3, 0]})
    table = Table.of_frame(frame)
    assert table["reason"].tolist() == [None, "behind"]
    pd.testing.assert_frame_equal(table.to_frame(), frame)
