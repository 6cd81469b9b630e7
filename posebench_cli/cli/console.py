"""Standard output and standard error."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

import click

from posebench_cli.findings import Finding, condensed
from posebench_cli.output.text import printable

if TYPE_CHECKING:
    from posebench_cli.running import Runner

_MAX_WORKERS = 4
_TOLD = "posebench.told"
Content: TypeAlias = str | bytes | Iterator[str]
"""A long text comes in pieces, so that it need not lie in memory whole."""


def show(content: Content) -> None:
    """Write to standard output. If its reader has left, as `head` does, the rest is dropped."""
    if sys.stdout is None:
        return
    if isinstance(content, str) and sys.stdout.isatty():
        content = "\n".join(map(printable, content.split("\n")))
    try:
        for piece in encoded(content):
            click.echo(piece, nl=False)
    except OSError as error:
        # Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise OSError(error.errno, error.strerror, "standard output") from None


def screen_width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else None


def encoded(content: Content) -> Iterable[bytes]:
    if isinstance(content, bytes):
        return [content]
    pieces = [content] if isinstance(content, str) else content
    return (piece.encode(errors="backslashreplace") for piece in pieces)


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def warn(findings: Iterable[Finding]) -> None:
    """Each is told once in a command, though some come early and again with the result."""
    told = click.get_current_context().meta.setdefault(_TOLD, set())
    untold = [finding for finding in findings if finding not in told]
    told.update(untold)
    for finding in condensed(untold):
        severity = "note" if finding.code.is_note else "warning"
        tell(f"{severity}: {finding}")


def runner() -> Runner:
    from posebench_cli.running import Runner

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    return Runner(_progress, min(cores, _MAX_WORKERS), lambda warning: warn([warning]))


def _progress(steps: range, description: str) -> Iterable[int]:
    if not (sys.stderr and sys.stderr.isatty()):
        return steps
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # No thread, since the process may fork.
    # These steps are one worker's share, so a count of them would mislead.
    bar_format = "{desc} {percentage:3.0f}% |{bar}| {remaining} left"
    return tqdm(steps, desc=description, leave=False, ncols=60, nrows=20, bar_format=bar_format)
