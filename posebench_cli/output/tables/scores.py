"""What `eval` and `compare` print: a table in one of three styles, with its sentences."""

from collections.abc import Sequence

from posebench_cli.output import remarks, text, verdicts
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.tables import latex, markdown, overview, terminal, wide, wide_text
from posebench_cli.output.tables.wide_table import Layout
from posebench_cli.results.references import Reference
from posebench_cli.results.scores import Scores

_PLAIN = Layout()
_FOR_MORE = "--metrics NAME,... gives any metric in every group, with its intervals."


def render(
    result: Scores,
    style: str = "table",
    metrics: Sequence[str] = (),
    *,
    is_wide: bool = False,
    layout: Layout = _PLAIN,
    screen_width: int | None = None,
) -> str:
    """`metrics` names those to print. Sentences are wrapped only if there is a `screen_width`."""
    if is_wide:
        table = wide.build([Reference(scores=result)], metrics, layout)
        return wide_text.render(table, style, screen_width)

    titles = grids.printed_titles(result)
    is_overview = style == "table" and len(result.methods) > 1 and not metrics
    if is_overview:
        tables, grid = overview.build(result, titles)
    else:
        grid = grids.build(result, grids.chosen_metrics(result, metrics), titles)

    symbols = (terminal.BEST, terminal.TIED) if style == "table" else ("Bold:", "†:")
    marks = remarks.marks(result, grid.cells, *symbols)
    legend = f"{remarks.legend(result, grid)} {marks}".strip()
    notes = [*result.shared_notes, *remarks.context(result, grid.metrics)]
    notes += [_FOR_MORE] if is_overview else remarks.disagreements(result)
    if len(titles) < len(result.titles):
        count = len(result.scenes)
        notes.append(f"The rows of the {count} scenes are in --summary-csv, --json and --report.")
    closing = [verdicts.verdict(result)] if len(result.methods) > 1 else []
    if style != "table":
        writer = markdown.long if style == "markdown" else latex.long
        return writer(grid, [legend, *notes, *closing], result.signature)

    if len(grid.rows) == 1:
        tables = [terminal.single_row(grid, result.settings.confidence)]
        legend = ""  # Its headings and units say it all.
    elif metrics:
        tables = terminal.details(grid)
    elif not is_overview:
        tables = terminal.one_method(grid)
    meaning = "" if metrics else remarks.meaning(result.ranking)
    prose = [[meaning, legend, *notes], closing]
    wrapped = [text.wrapped(filter(None, sentences), screen_width) for sentences in prose]
    return text.paragraphs(*tables, *wrapped, [result.signature])
