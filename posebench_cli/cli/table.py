from pathlib import Path
from typing import Any

import click

from posebench_cli.cli import console, options, sections, table_options


@click.command(
    "table",
    cls=sections.Command,
    short_help="Make one table from stored results.",
    common=("--format", "--metrics", "--groups", "--unit", "--sheet", "--sort", "--caption"),
)
@click.argument(
    "results", metavar="[LABEL=]RESULT.json...", type=options.PATH, nargs=-1, required=True
)
@sections.section(
    "The printed table",
    table_options.printed_table,
    click.option(
        "--rank-by",
        metavar="METRIC",
        help="What ranks the methods.  [default: as they were scored]",
    ),
)
@sections.section(
    "Other outputs",
    options.output("--summary-csv", "Write a row for each reference, method, group and metric."),
    options.json,
)
def command(results: tuple[str, ...], **given: Any) -> None:
    """Make the wide table from what --json of `eval` and `compare` wrote, without scoring again.

    Results against one reference are rows, and different references are blocks of columns. A label
    names the method of a file from `eval`, and the reference of a file from `compare`.

    \b
    Examples:
      posebench table Ours=ours.json hloc.json --sheet published.csv --format latex
      posebench table SfM=sfm.json SLAM=slam.json
      posebench table results/*.json --sort
    """
    from posebench_cli.analysis import merging
    from posebench_cli.cli import paths
    from posebench_cli.cli.destinations import Destinations
    from posebench_cli.metrics.families import listed_metrics
    from posebench_cli.output import exports, leaderboard
    from posebench_cli.output.tables import references as remarks
    from posebench_cli.output.tables import wide, wide_text
    from posebench_cli.results import stored

    labelled = paths.results(results)
    inputs = paths.plain_files([*(path for _, path in labelled), given["sheet"]])
    destinations = Destinations({name: given[name] for name in ("summary_csv", "json")}, inputs)
    layout = table_options.layout_from(given)
    read = [
        merging.Stored(Path(path), label, stored.read(Path(path), with_images=False))
        for label, path in labelled
    ]
    references = merging.merged(read, given["rank_by"])
    names = listed_metrics(given["printed"], references[0].scores.settings)
    table = wide.build(references, names, layout)

    def document() -> dict[str, Any]:
        return leaderboard.document(references, remarks.reversals_in(references, table))

    destinations.write(
        lambda: wide_text.render(table, given["style"], console.screen_width()),
        summary_csv=lambda: exports.to_csv(leaderboard.summary(references)),
        json=lambda: exports.to_json(document()),
    )
    for reference in references:
        for note in reference.notes:
            console.tell(f"warning: {note}")
