"""What `eval` and `compare` print: a table in one of three styles, with its sentences."""

from collections.abc import Sequence

from posebench_cli.output import remarks, text, verdicts
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.tables import latex, markdown, terminal, wide
from posebench_cli.results import ranking
from posebench_cli.results.scores import Scores

_MARKS = {
    "table": (terminal.BEST, terminal.TIED),
    "markdown": ("Bold:", "†:"),
    "latex": ("Bold:", "†:"),
}


def render(
    result: Scores,
    style: str = "table",
    metrics: Sequence[str] = (),
    *,
    is_wide: bool = False,
    screen_width: int | None = None,
) -> str:
    """`metrics` names those to print. Sentences are wrapped only if there is a `screen_width`."""
    verdict = verdicts.verdict(result)
    signature = result.signature
    notes = [*remarks.context(result), *remarks.disagreements(result)]
    closing = [verdict] if len(result.methods) > 1 else []

    def prose(*sentences: str) -> list[str]:
        return text.wrapped(filter(None, sentences), screen_width)

    if is_wide:
        table = wide.build(result, metrics)
        marks = remarks.marks(result, list(table.cells.values()), *_MARKS[style])
        caption = f"{table.caption} {marks}".strip()
        if style == "latex":
            return latex.wide(table, caption, [*notes, *closing], signature)
        if style == "markdown":
            return markdown.wide(table, [caption, *notes, *closing], signature)
        return text.paragraphs(
            terminal.wide(table), prose(caption), prose(*notes), prose(*closing), [signature]
        )

    grid = grids.build(result, grids.chosen_metrics(result, metrics))
    marks = remarks.marks(result, grid.cells, *_MARKS[style])
    legend = f"{remarks.legend(result, grid)} {marks}".strip()
    if style != "table":
        writer = markdown.long if style == "markdown" else latex.long
        return writer(grid, [legend, *notes, *closing], signature)
    if len(grid.rows) == 1:
        blocks = [terminal.single_row(grid, result.settings.confidence), prose(*notes, *closing)]
    elif metrics:
        blocks = [*terminal.details(grid), prose(legend, *notes), prose(*closing)]
    else:
        blocks = [
            *terminal.headline(grid, grids.with_coverage(result, ranking.headline(result))),
            prose(verdict),
            *terminal.details(grid),
            prose(legend, *notes),
        ]
    return text.paragraphs(*blocks, [signature])
