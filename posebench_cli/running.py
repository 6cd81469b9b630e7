"""How long loops are run: with a progress hook, and perhaps on several cores."""

import multiprocessing
import os
import statistics
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from posebench_cli.findings import Finding

_Result = TypeVar("_Result")
_TRIAL_STEPS = 8
_WORTH_FORKING_SECONDS = 0.2
_CHUNK_SECONDS = 0.05
_work: Callable[[int], Any]
"""Set in each worker. It comes through the fork, so the model is shared and not pickled."""


@dataclass(frozen=True)
class Runner:
    """No field changes any result."""

    progress: Callable[[range, str], Iterable[int]] = lambda steps, description: steps
    """Wraps a loop's range, given a word for the work. `tqdm.tqdm` fits."""
    workers: int = 1
    """On Linux, how many forked processes may share a long loop."""
    warn: Callable[[Finding], object] = lambda warning: None
    """Hears at once of a warning that should not wait for long work. The result has it too."""

    def discreet(self, is_secret: bool) -> "Runner":
        """Of a secret reference, only the filtered result may tell."""
        return replace(self, warn=SERIAL.warn) if is_secret else self

    def map(self, work: Callable[[int], _Result], count: int, description: str) -> list[_Result]:
        """`[work(step) for step in range(count)]`."""
        with closing(self._results(work, count)) as results:
            return [next(results) for _ in self.progress(range(count), description)]

    def _results(
        self, work: Callable[[int], _Result], count: int
    ) -> Generator[_Result, None, None]:
        """The first few steps are timed, to tell whether the rest are worth sharing out."""
        seconds = [0.0]
        for step in range(min(count, _TRIAL_STEPS)):
            start = time.perf_counter()
            yield work(step)
            seconds.append(time.perf_counter() - start)
        rest = range(_TRIAL_STEPS, count)
        step_seconds = statistics.median(seconds) or 1e-9
        # Threads would not help: the steps hold the GIL. Only Linux forks safely, and a daemon,
        # such as another pool's worker, may have no children.
        may_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
        if may_fork and self.workers > 1 and step_seconds * len(rest) > _WORTH_FORKING_SECONDS:
            chunk = min(int(_CHUNK_SECONDS / step_seconds), len(rest) // self.workers)
            yield from _shared(work, rest, self.workers, max(chunk, 1))
        else:
            yield from map(work, rest)


SERIAL = Runner()


def _shared(
    work: Callable[[int], _Result], steps: range, workers: int, chunk: int
) -> Iterator[_Result]:
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("fork"), _adopt, (work, os.getpid())
    )
    try:
        yield from pool.map(_step, steps, chunksize=chunk)
    except BrokenExecutor:
        raise ChildProcessError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(work: Callable[[int], object], parent: int) -> None:
    global _work
    _work = work
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    """The executor's workers would otherwise wait for ever once their parent is killed."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


def _step(step: int) -> Any:
    return _work(step)
