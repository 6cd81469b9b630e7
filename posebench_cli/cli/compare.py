from typing import Any

import click

from posebench_cli.cli import gates, options, scoring_options, sections
from posebench_cli.cli.job import Job


@click.command(
    "compare",
    cls=sections.Command,
    common=("--rank-by", "--baseline", *scoring_options.COMMON_OPTIONS),
    short_help="Rank several methods, with paired tests.",
)
@click.argument("reference", metavar="REF", type=options.PATH)
@click.argument(
    "submissions", metavar="[LABEL=]SUBMISSION...", type=options.PATH, nargs=-1, required=True
)
@sections.section(
    "How to compare",
    options.rank_by,
    options.baseline,
)
@scoring_options.shared_options
@gates.options
def command(reference: str, submissions: tuple[str, ...], **given: Any) -> None:
    """Rank methods on the same images, and say whether the data can tell them apart.

    The inputs are those of `eval`. A label defaults to the file's stem.

    \b
    Examples:
      posebench compare ref/ 'ours=runs/*/poses.txt' old.txt --baseline old
      posebench compare '7scenes/{scene}' 'Ours=out/{scene}.txt' \\
          'hloc=hloc/{scene}.txt' --benchmark 7scenes --wide --format latex
    """
    from posebench_cli.cli import paths

    with paths.hidden(reference, submissions, given):
        job = Job(reference, submissions, given)
        scored = job.score(rank_by=given["rank_by"], baseline=given["baseline"], is_comparison=True)
        job.finish(scored)
