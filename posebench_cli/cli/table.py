from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import click

from posebench_cli import secret_messages
from posebench_cli.cli import console, gates, ineffective_options, options, sections, table_options
from posebench_cli.findings import InputError
from posebench_cli.settings.choices import OVER_RUNS

Given: TypeAlias = Mapping[str, Any]
_OUTPUTS = ("summary_csv", "json", "plot")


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
    "How to analyse, where it is to differ from how the results were scored",
    options.listed("--thresholds", "PX,...", float, "10,20,50", "In pixels."),
    options.pose_thresholds,
    options.listed("--scenes", "SCENE,...", str, "chess,fire", "Which, and in which order."),
    click.option(
        "--over-runs", type=options.choice(*OVER_RUNS), help="What sums up a method's runs."
    ),
    click.option("--confidence", type=float, help="Level of the intervals."),
    options.independent,
    options.rank_by,
    options.baseline,
)
@sections.section("The printed table", table_options.printed_table)
@sections.section(
    "Other outputs",
    options.output("--summary-csv", "Write a row for each reference, method, group and metric."),
    options.json,
    options.output("--plot", "Draw the figure of `compare`: .png, .pdf or .svg."),
    options.summary_only,
)
@gates.options
def command(results: tuple[str, ...], **given: Any) -> None:
    """Make the wide table from what --json of `eval` and `compare` wrote, without scoring again.

    It gives the numbers, tests and verdict of `compare`. Results against one reference are rows,
    and different references are blocks of columns. A label names the method of a file from `eval`,
    and the reference of a file from `compare`.

    \b
    Examples:
      posebench table Ours=ours.json hloc.json --sheet published.csv --format latex
      posebench table SfM=sfm.json SLAM=slam.json
      posebench table results/*.json --sort
      posebench table ours.json hloc.json --groups average --plot accuracy.pdf
    """
    from posebench_cli.cli import paths

    options.refuse_in_summary(given, "plot")
    labelled = paths.results(results)
    try:
        _tabulate(labelled, given)
    except InputError as error:
        if not given["summary_only"]:
            raise
        raise InputError(_without_paths(str(error), labelled, given)) from None


def _without_paths(message: str, labelled: Sequence[tuple[str, str]], given: Given) -> str:
    """A result then goes by its label, or else by its file's name."""
    typed = {given[name]: "FILE" for name in ("sheet", *_OUTPUTS) if given[name]}
    typed |= {path: label or Path(path).name for label, path in labelled}
    words = {str(Path(path).parent): "FOLDER" for path in typed}
    words |= typed | {str(Path(path)): word for path, word in typed.items()}
    hidden = {path: word for path, word in words.items() if path not in ("", "-", ".")}
    return secret_messages.without_paths(message, hidden)


def _tabulate(labelled: Sequence[tuple[str, str]], given: Given) -> None:
    from posebench_cli.cli import paths
    from posebench_cli.cli.destinations import Destinations
    from posebench_cli.metrics.families import listed_metrics
    from posebench_cli.output import exports, table_exports
    from posebench_cli.output.plots import contents
    from posebench_cli.output.tables import wide, wide_text
    from posebench_cli.stored import combination, reading
    from posebench_cli.stored.agreement import ANALYSIS_SETTINGS
    from posebench_cli.stored.labels import Stored

    inputs = paths.plain_files([*(path for _, path in labelled), given["sheet"]])
    destinations = Destinations({name: given[name] for name in _OUTPUTS}, inputs)
    layout = table_options.layout_from(given)
    stored = [Stored(Path(path), label, reading.read(Path(path))) for label, path in labelled]
    request = combination.Request(
        chosen={name: given[name] for name in ANALYSIS_SETTINGS if given[name] is not None},
        scenes=given["scenes"] or (),
        summary_only=given["summary_only"],
        rank_by=given["rank_by"],
        baseline=given["baseline"],
    )
    settings = combination.settings_of(stored, request)
    names = listed_metrics(given["printed"], settings)
    wanted = gates.parse(given, settings)
    references = combination.combined(stored, settings, request, [*names, *wanted.metrics])
    ineffective_options.after_combining([each.scores for each in references], settings)
    outcomes = [
        outcome._replace(reference=each.title if len(references) > 1 else "")
        for each in references
        for outcome in gates.judge(wanted, each.scores)
    ]
    charts = contents.of(references, layout) if given["plot"] else None
    table = wide.build(
        references, names, layout, has_other_lengths=charts is not None and charts.has_lengths
    )

    def plot() -> bytes:
        from posebench_cli.output.plots import figures, paper

        assert charts is not None
        return figures.to_bytes(partial(paper.scores, charts), destinations.plot_format)

    destinations.write(
        lambda: wide_text.render(table, given["style"], console.screen_width()),
        summary_csv=lambda: exports.to_csv(table_exports.summary(references)),
        json=lambda: exports.to_json(table_exports.document(references, table)),
        plot=plot,
    )
    gates.announce(outcomes)
