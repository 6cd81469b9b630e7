"""Standard output and standard error."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from posebench_cli.findings import Finding
from posebench_cli.output.text import printable

if TYPE_CHECKING:
    from posebench_cli.running import Runner

_MAX_WORKERS = 4


def show(content: str | bytes) -> None:
    """Write to standard output. If its reader has left, as `head` does, the rest is dropped."""
    if sys.stdout is None:
        return
    if isinstance(content, str) and sys.stdout.isatty():
        content = "\n".join(map(printable, content.split("\n")))
    try:
        click.echo(encoded(content), nl=False)
    except OSError as error:
        # Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise OSError(error.errno, error.strerror, "standard output") from None


def screen_width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else None


def encoded(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode(errors="backslashreplace")


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def warn(findings: Iterable[Finding]) -> None:
    for finding in findings:
        tell(f"{'note' if finding.code.is_note else 'warning'}: {finding}")


def runner() -> Runner:
    from posebench_cli.running import Runner

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    return Runner(_progress, min(cores, _MAX_WORKERS))


def _progress(steps: range, description: str) -> Iterable[int]:
    if not (sys.stderr and sys.stderr.isatty()):
        return steps
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # No thread, since the process may fork.
    # These steps are one worker's share, so a count of them would mislead.
    layout = "{desc} {percentage:3.0f}% |{bar}| {remaining} left"
    return tqdm(steps, desc=description, leave=False, ncols=60, nrows=20, bar_format=layout)
