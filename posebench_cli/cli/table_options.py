"""The options of `table` that say how the table looks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from posebench_cli.cli import job, options, scoring_options, sections
from posebench_cli.settings import METRES_PER_UNIT

if TYPE_CHECKING:
    from posebench_cli.output.tables.wide_table import Layout

printed_table = sections.together(
    click.option(
        "--format",
        "style",
        type=options.choice("table", "markdown", "latex", "html"),
        default="table",
        help="For a terminal, a README, a paper or a project page.  [default: table]",
    ),
    scoring_options.printed_metrics,
    click.option(
        "--groups",
        metavar="NAME,...",
        help="Print only these columns, in this order, as in night,day. TITLE=NAME renames one.",
    ),
    click.option(
        "--unit",
        type=options.choice(*METRES_PER_UNIT),
        help="Print lengths in this unit. The reference must be in metres.",
    ),
    scoring_options.paper_options,
    click.option("--sort", is_flag=True, help="Rank and number the rows, as in a leaderboard."),
    click.option("--caption", metavar="TEXT", help="The table's caption, as plain text."),
    click.option("--label", metavar="NAME", help="The label in LaTeX, or the id in HTML."),
)


def layout_from(given: Mapping[str, Any]) -> Layout:
    own = {name: given[name] for name in ("sort", "caption", "label", "groups", "unit")}
    return replace(job.layout_from(given), **own)
