"""An invalid pose of a named image covers no more than a missing one."""

import numpy as np

from posebench_cli import Settings, evaluate
from tests.laws import world
from tests.support import shifted


def test_in_the_whole_and_in_each_list(tmp_path):
    truth = shifted([0] * 8)
    names = list(truth)
    lists = {"head": names[:4], "tail": names[4:]}
    queries = {label: world.write(tmp_path / label, own) for label, own in lists.items()}
    run = shifted([np.nan, 0, 0, 0, np.nan, np.nan, np.nan, 0])
    result = evaluate(truth, run, queries=queries, settings=Settings(metrics=["coverage"]))
    assert [result.value("coverage", group) for group in ("head", "tail", "all")] == [75, 25, 50]
