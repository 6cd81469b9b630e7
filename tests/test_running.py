import os
import sys

import pytest

from posebench_cli import Runner, Settings, compare, running
from tests.support import SAMPLE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def always_fork(monkeypatch):
    monkeypatch.setattr(running, "_WORTH_FORKING_SECONDS", -1)


@pytest.mark.parametrize("count", [0, 3, 9, 50])
def test_results_come_in_order(count):
    assert Runner(workers=3).map(lambda step: step, count, "") == list(range(count))


def test_the_work_is_shared():
    assert len(set(Runner(workers=3).map(lambda _: os.getpid(), 50, ""))) == 3


def test_an_error_in_another_process_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        Runner(workers=2).map(lambda step: 1 / (step - 49), 50, "")


def test_workers_change_no_result():
    inputs, settings = (
        (SAMPLE / "ref", [SAMPLE / "rough.txt", SAMPLE / "rival.txt"]),
        Settings(uncertainty=True),
    )
    one, two = (compare(*inputs, settings=settings, runner=Runner(workers=n)) for n in (1, 2))
    assert one.images.equals(two.images)
    assert one.pairs.equals(two.pairs)
