"""pandas reads regular blocks of a list, and must agree with the reader of single lines."""

from unittest import mock

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from posebench_cli.formats.text import list_rows
from posebench_cli.formats.text.columns import Columns
from posebench_cli.formats.text.dialect import Survey

WORDS = [
    *("True", "TRUE", "true", "False", "false", "tRuE", "yes", "T", "None", "null", "NA", "<NA>"),
    *("nan", "NaN", "NAN", "-nan", "inf", "-Inf", "+infinity", "iNf", "1e400", "1e-400", "1.#INF"),
    *("0", "1", "-0", "1.", ".5", "+1", "1e", "1e+", "1d5", "1f", "0x10", "1_0", "1j", "--1", "."),
    *("", "1 2", "1\u00a0", "\u0661", "\u22121", "1\x0c", "9" * 25, "0.1234567890123456789"),
]
TOKENS = st.sampled_from(WORDS) | st.text("0123456789+-.eEdxnaif_ \t", max_size=5)


def read(tokens, column, separator):
    rows = [["0.5", "1.5", "2.5"] for _ in tokens]
    for row, token in zip(rows, tokens, strict=True):
        row[column] = token
    lines = [separator.join([f"{index}.jpg", *row]) for index, row in enumerate(rows)]
    survey = Survey(
        source="list",
        head="",
        separator=separator,
        count=3,
        top=[],
        sample=[separator.join(["a.jpg", "0.5", "1.5", "2.5"])],
        first_line=1,
        data=iter(lines),
    )
    return list_rows.read(survey, Columns(numbers=(1, 2, 3)), "name x y z", lambda titles: None)


def assert_agreement(*arguments):
    with mock.patch.object(list_rows, "_LEAST_LINES_FOR_PANDAS", 0):
        fast = read(*arguments)
    with mock.patch.object(list_rows._Reader, "add_plain_block", return_value=False):
        slow = read(*arguments)
    assert (fast.names, fast.faults) == (slow.names, slow.faults), arguments
    np.testing.assert_array_equal(fast.numbers, slow.numbers)


def test_a_column_of_each_odd_word():
    for word in WORDS:
        for separator in ", ":
            assert_agreement([word, word], 2, separator)


@given(st.lists(TOKENS, min_size=1, max_size=3), st.integers(0, 2), st.sampled_from(",; \t"))
@example(["True", "nan", "False"], 0, ",")
def test_any_tokens(tokens, column, separator):
    assert_agreement(tokens, column, separator)
