import multiprocessing
import os
import signal
import subprocess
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
    assert Runner(workers=3).map(lambda _: os.getpid(), 50, "")[-1] != os.getpid()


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


def test_a_killed_worker_is_an_error_and_leaves_no_process():
    parent = os.getpid()
    with pytest.raises(ChildProcessError, match="killed"):
        Runner(workers=2).map(
            lambda _: os.getpid() == parent or os.kill(os.getpid(), signal.SIGKILL), 50, ""
        )
    assert not multiprocessing.active_children()


def test_workers_leave_with_a_killed_parent():
    code = (
        "import time; from posebench_cli import Runner;"
        "Runner(workers=2).map("
        "lambda step: (step == 20 and print(flush=True), time.sleep(0.01)), 10**5, '')"
    )
    process = subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE)
    process.stdout.readline()
    process.kill()
    assert process.communicate(timeout=60)[0] == b""  # The pipe ends when the last worker does.


def squares(count):
    return Runner(workers=4).map(lambda step: step**2, count, "")


def test_inside_another_pools_worker():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(squares, [30]) == [step**2 for step in range(30)]
