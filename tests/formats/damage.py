"""Ways to damage a file, and the one thing that must hold afterwards."""

import struct

from hypothesis import settings
from hypothesis import strategies as st

from posebench_cli import InputError

# For tests in which each example writes or scores a model. A longer search lengthens them too.
fewer_examples = settings(max_examples=max(1, settings().max_examples // 4))

SNIPPETS = [
    b"\0", b"\n", b"\r", b" ", b",", b";", b'"', b"#", b"-",
    b"\xff", b"nan", b"1e999", b"9" * 30, b"1e200",
    *(struct.pack("<Q", count) for count in (0, 2**31, 2**40, 2**63, 2**64 - 1)),
    *(struct.pack("<d", number) for number in (float("nan"), float("inf"), 1e300, 1e-320)),
]  # fmt: skip


@st.composite
def damaged(draw, content):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        snippet = draw(st.sampled_from(SNIPPETS) | st.binary(max_size=8))
        removed = draw(st.sampled_from([0, 1, len(snippet), 40, len(content)]))
        content = content[:start] + snippet + content[start + removed :]
    return content


def result_or_one_error(work, place):
    try:
        work()
    except InputError as error:
        assert str(place) in str(error)
        assert len(str(error)) < 2000
