"""The `posebench` command, and its one error boundary."""

import atexit
import gc
import os
import signal
from typing import Any

import click

from posebench_cli.cli import align, check, compare, console, convert, evaluate, table, uncertainty
from posebench_cli.findings import InputError
from posebench_cli.version import __version__


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, ChildProcessError) as error:
            console.tell(f"error: {error}")
        except OSError as error:
            console.tell(f"error: {error.filename or 'input or output'}: {error.strerror or error}")
        except MemoryError:
            console.tell("error: out of memory. Score fewer images at a time, with --queries")
        raise click.exceptions.Exit(2)


@click.group(
    cls=_Commands,
    commands=[
        each.command for each in (evaluate, compare, table, check, convert, uncertainty, align)
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 done, 1 a gate failed or `check` found a fault, 2 bad usage or input.",
)
@click.version_option(__version__, prog_name="posebench")
def cli() -> None:
    """Score estimated camera poses against a reference, with error bars.

    \b
    Start with:  posebench eval ref/ submission.txt
    """


def main() -> None:
    # Ctrl-C ends the process at once and quietly, even inside a compiled library.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The matrices are small: threads only cost time, and would make sums depend on the machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The collector otherwise spends a fifth of a short run walking the imported libraries.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    cli(prog_name="posebench")
