"""How long loops are run: with a progress hook, and perhaps on several cores."""

import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from multiprocessing.connection import Connection
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_TRIAL_STEPS = 8
_WORTH_FORKING_SECONDS = 0.2


@dataclass(frozen=True)
class Runner:
    """Neither field changes any result."""

    progress: Callable[[range, str], Iterable[int]] = lambda steps, description: steps
    """Wraps a loop's range, given a word for the work. `tqdm.tqdm` fits."""
    workers: int = 1
    """On Linux, how many forked processes may share a long loop."""

    def map(self, work: Callable[[int], _Result], count: int, description: str) -> list[_Result]:
        """`[work(step) for step in range(count)]`."""
        results, seconds = [], []
        for step in range(min(count, _TRIAL_STEPS)):
            start = time.perf_counter()
            results.append(work(step))
            seconds.append(time.perf_counter() - start)
        rest = range(len(results), count)
        # Threads would not help: the steps hold the GIL. Only Linux forks safely.
        is_long = bool(rest) and statistics.median(seconds) * len(rest) > _WORTH_FORKING_SECONDS
        parts = self.workers if is_long and sys.platform == "linux" else 1
        own, *others = (
            rest[len(rest) * i // parts : len(rest) * (i + 1) // parts] for i in range(parts)
        )
        helpers = [_Helper(work, share) for share in others]
        try:
            results += map(work, self.progress(own, description))
            for helper, share in zip(helpers, others, strict=True):
                # A share that failed is done again here, which raises its error in order.
                results += helper.results() or map(work, share)
        finally:
            for helper in helpers:
                helper.stop()
        return results


SERIAL = Runner()


class _Helper:
    """A forked process, which shares the model's memory and sends back its results."""

    def __init__(self, work: Callable[[int], object], share: range) -> None:
        context = multiprocessing.get_context("fork")
        self._receiver, sender = context.Pipe(duplex=False)
        self._process = context.Process(target=self._serve, args=(work, share, sender, os.getpid()))
        with sender, suppress(OSError):
            self._process.start()

    def results(self) -> list[Any]:
        try:
            return self._receiver.recv()
        except (EOFError, OSError):
            return []

    def stop(self) -> None:
        self._receiver.close()
        if self._process.pid:
            self._process.kill()
            self._process.join()

    def _serve(
        self, work: Callable[[int], object], share: range, sender: Connection, parent: int
    ) -> None:
        self._receiver.close()
        with suppress(Exception, KeyboardInterrupt):
            sender.send([work(step) for step in takewhile(lambda _: os.getppid() == parent, share)])
