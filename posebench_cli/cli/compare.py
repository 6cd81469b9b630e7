from functools import partial
from typing import Any

import click

from posebench_cli.cli import console, options, scoring


@click.command("compare", short_help="Rank several submissions, with paired tests.")
@click.argument("reference", metavar="REF", type=options.PATH)
@click.argument(
    "submissions", metavar="[LABEL=]SUBMISSION...", type=options.PATH, nargs=-1, required=True
)
@click.option(
    "--rank-by",
    metavar="METRIC",
    help="What orders the methods.  [default: the AUC, or without points the first pose threshold]",
)
@scoring.shared_options
def command(
    reference: str, submissions: tuple[str, ...], rank_by: str | None, **given: Any
) -> None:
    """Rank submissions on the same images, and say whether the data can tell them apart.

    The inputs are those of `eval`. A label defaults to the file's stem.

    \b
    Examples:
      posebench compare ref/ ours=new.txt baseline.txt --format latex
      posebench compare 'ref/{scene}.txt' 'a=est/{scene}_a.txt' 'b=est/{scene}_b.txt'
    """
    from posebench_cli.api.comparison import compare
    from posebench_cli.cli import paths
    from posebench_cli.output import documents

    by_label = paths.labelled(submissions)
    run = scoring.Run(reference, by_label, given)
    result = compare(
        reference,
        by_label,
        queries=run.queries,
        settings=run.settings,
        rank_by=rank_by,
        runner=console.runner(),
    )
    run.finish(result, result.evaluations, partial(documents.comparison, result))
