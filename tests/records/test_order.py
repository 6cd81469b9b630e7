import re

from hypothesis import given
from hypothesis import strategies as st

from posebench_cli.names import naturally_sorted


def test_numbers_count_and_folders_stay_together():
    names = ["b.png", "a/2.png", "a/10.png", "a/z.png", "a/b/1.png", "a2/1.png", "a10/1.png"]
    assert naturally_sorted(names[::-1]) == names


@given(
    st.lists(st.text("019a/.", max_size=6))
    | st.lists(st.from_regex(r"s[01]/[0-9]{2}", fullmatch=True))
)
def test_the_order_is_that_of_padded_numbers(names):
    def key(name):
        folder, _, base = re.sub("[0-9]+", lambda digits: digits[0].zfill(9), name).rpartition("/")
        return folder, base, name

    assert naturally_sorted(names) == sorted(names, key=key)
