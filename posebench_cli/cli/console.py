"""Standard output and standard error."""

import os
import sys
from collections.abc import Iterable

import click

from posebench_cli.findings import Finding
from posebench_cli.output.text import printable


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


def encoded(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode(errors="backslashreplace")


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def warn(findings: Iterable[Finding]) -> None:
    for finding in findings:
        tell(f"{'note' if finding.code == 'loose_names' else 'warning'}: {finding}")


def progress(steps: range, description: str) -> Iterable[int]:
    if not (sys.stderr and sys.stderr.isatty()):
        return steps
    from tqdm import tqdm

    return tqdm(steps, desc=description, leave=False, delay=0.3)
