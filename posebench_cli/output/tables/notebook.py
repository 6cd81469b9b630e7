"""The table that a notebook shows for a result."""

import html

from posebench_cli.output import remarks, text, verdicts
from posebench_cli.output.numbers import heading
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.tables.cells import Cell
from posebench_cli.results.scores import Scores

# Without these classes, a notebook sets the text between two dollar signs as mathematics.
_OPENING = '<div class="tex2jax_ignore mathjax_ignore">'


def render(result: Scores) -> str:
    grid = grids.build(result, grids.chosen_metrics(result, ()))
    headings = [*grid.titles, *(heading(metric, False) for metric in grid.metrics)]
    header = "".join(_element("th", title) for title in headings)
    rows = []
    for row in grid.rows:
        labels = [_element("th", label) for label in row.labels]
        cells = [_cell(row.cells.get(metric.name)) for metric in grid.metrics]
        rows.append(f"<tr>{''.join(labels + cells)}</tr>")
    notes = [
        remarks.legend(result, grid),
        remarks.marks(result, grid.cells, "Bold:", "†:"),
        *remarks.context(result),
    ]
    lines = [
        _OPENING,
        _element("p", verdicts.verdict(result)),
        f"<table><thead><tr>{header}</tr></thead><tbody>",
        *rows,
        "</tbody></table>",
        _element("p", " ".join(filter(None, notes))),
        _element("code", result.signature),
        "</div>",
    ]
    return "\n".join(lines)


def _cell(cell: Cell | None) -> str:
    if cell is None:
        return "<td>-</td>"
    content = _element("b" if cell.is_best else "span", cell.value) + cell.suffix
    if cell.margin:
        content += " " + _element("small", cell.margin)
    return f'<td style="white-space: nowrap">{content}</td>'


def _element(tag: str, content: str) -> str:
    return f"<{tag}>{html.escape(text.printable(content))}</{tag}>"
