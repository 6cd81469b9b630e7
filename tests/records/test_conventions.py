from itertools import combinations

import numpy as np

from posebench_cli.records import conventions
from posebench_cli.settings import CONVENTION_WORDS

LAYOUT = tuple(range(7))
WORDS = (*CONVENTION_WORDS, conventions.NED)
WORDINGS = [frozenset(words) for count in range(4) for words in combinations(WORDS, count)]


def test_all_wordings_at_once_give_what_each_gives_alone(rng):
    numbers = rng.normal(size=(5, 7))
    numbers[2, 3] = np.nan
    together = conventions.interpret_each(numbers, LAYOUT, WORDINGS)
    for index, words in enumerate(WORDINGS):
        alone = conventions.interpret(numbers, LAYOUT, words)
        np.testing.assert_allclose(together[index].wxyz, alone.wxyz, atol=1e-14)
        np.testing.assert_allclose(together[index].translation, alone.translation, atol=1e-14)
