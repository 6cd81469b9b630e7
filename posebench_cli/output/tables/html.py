"""Tables for a project page and for a notebook. They load nothing, and run no script."""

import html
from collections.abc import Mapping, Sequence
from itertools import groupby

from posebench_cli.output import remarks, text, verdicts
from posebench_cli.output.numbers import heading
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.wide_table import ABSENT, Strip, WideTable
from posebench_cli.results.scores import Scores

# The colours and the font are those of the page that the table is pasted into.
_STYLE = """<style>
.posebench section { overflow-x: auto }
.posebench table { border-collapse: collapse; font-variant-numeric: tabular-nums;
  border-block: 2px solid }
.posebench caption { text-align: left; font-weight: bold; padding-bottom: .5em }
.posebench th, .posebench td { padding: .25em .6em; text-align: right; white-space: nowrap }
.posebench tbody { border-top: 1px solid }
.posebench colgroup + colgroup { border-left: 1px solid }
.posebench tbody th, .posebench .label { text-align: left }
.posebench tbody th { font-weight: normal }
.posebench [scope=rowgroup] { font-style: italic }
.posebench [scope=colgroup] { text-align: center; border-bottom: 1px solid }
.posebench tbody tr:hover { background: #8882 }
.posebench p { max-width: 50em; overflow-wrap: anywhere }
</style>"""
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta name="color-scheme" content="light dark"/>
<title>{title}</title>
</head>
<body style="font-family: system-ui, sans-serif; line-height: 1.4; margin: 1.5em">
<main>
<h1>Results</h1>
{content}
</main>
</body>
</html>
"""
_TITLE = "Results"


def page(
    table: WideTable,
    legend: str,
    closing: Sequence[str],
    notes: Sequence[str],
    signatures: Sequence[str],
) -> str:
    """A whole page, of which the `div` can be pasted into another."""
    title = table.caption or _TITLE
    strips = table.strips(_value, escape)
    lines = [
        *_table(table.labels(escape), strips, table.family_starts(), table.caption),
        *(_element("p", sentence) for sentence in (legend, *closing) if sentence),
        "<details><summary>How it was scored</summary>",
        *(_element("p", note) for note in notes),
        *(f"<p>{_element('code', signature)}</p>" for signature in signatures),
        "</details>",
    ]
    return _PAGE.format(title=escape(title), content=_fragment(lines, table.label))


def notebook(result: Scores) -> str:
    """Every metric of every group, with its interval."""
    grid = grids.build(result, grids.chosen_metrics(result, ()))
    labels = [
        Strip("", escape(title), [escape(row.labels[index]) for row in grid.rows])
        for index, title in enumerate(grid.titles)
    ]
    strips = []
    for metric in grid.metrics:
        texts = [_with_margin(row.cells.get(metric.name)) for row in grid.rows]
        strips.append(Strip("", escape(heading(metric, False)), texts))
    notes = [
        remarks.legend(result, grid),
        remarks.marks(result, grid.cells, "Bold:", "†:"),
        *result.shared_notes,
        *remarks.context(result, grid.metrics),
    ]
    lines = [
        _element("p", verdicts.verdict(result)),
        *_table(labels, strips, {i: "" for i, row in enumerate(grid.rows) if row.starts_group}),
        _element("p", " ".join(filter(None, notes))),
        f"<p>{_element('code', result.signature)}</p>",
    ]
    return _fragment(lines)


def escape(content: str) -> str:
    """In ASCII, so that it can be pasted into a page of any encoding."""
    return html.escape(text.printable(content)).encode("ascii", "xmlcharrefreplace").decode()


def _fragment(lines: Sequence[str], name: str = "") -> str:
    identity = f' id="{escape(name)}"' if name else ""
    # Without the last two classes, MathJax sets the text between dollar signs as mathematics.
    opening = f'<div class="posebench tex2jax_ignore mathjax_ignore"{identity}>'
    return "\n".join([opening, _STYLE, *lines, "</div>"])


def _table(
    labels: Sequence[Strip], strips: Sequence[Strip], families: Mapping[int, str], caption: str = ""
) -> list[str]:
    """`families` has the title, perhaps empty, of each part of the body, by its first row."""
    # A region that scrolls must be in reach of the keyboard.
    lines = [f'<section tabindex="0" aria-label="{escape(caption or _TITLE)}">', "<table>"]
    if caption:
        lines.append(_element("caption", caption))
    lines += _head(labels, strips)
    lines.append("<tbody>")
    span = len(labels) + len(strips)
    for index in range(len(labels[0].texts)):
        if index and index in families:
            lines.append("</tbody><tbody>")
        if family := families.get(index):
            lines.append(_row([f'<th scope="rowgroup" colspan="{span}">{escape(family)}</th>']))
        names = [f'<th scope="row">{strip.texts[index]}</th>' for strip in labels]
        lines.append(_row([*names, *(f"<td>{strip.texts[index]}</td>" for strip in strips)]))
    return [*lines, "</tbody>", "</table>", "</section>"]


def _head(labels: Sequence[Strip], strips: Sequence[Strip]) -> list[str]:
    headings = [f'<th scope="col" class="label">{strip.heading}</th>' for strip in labels]
    headings += [f'<th scope="col">{strip.heading}</th>' for strip in strips]
    if not any(strip.block for strip in strips):
        return ["<thead>", _row(headings), "</thead>"]
    column_groups = []
    titles = []
    for title, own in groupby(strip.block for strip in (*labels, *strips)):
        span = len(list(own))
        column_groups.append(f'<colgroup span="{span}"></colgroup>')
        titled = f'<th scope="colgroup" colspan="{span}">{title}</th>'
        titles.append(titled if title else f'<td colspan="{span}"></td>')
    return [*column_groups, "<thead>", _row(titles), _row(headings), "</thead>"]


def _row(cells: Sequence[str]) -> str:
    return f"<tr>{''.join(cells)}</tr>"


def _value(cell: Cell) -> str:
    value = _element("strong", cell.value) if cell.is_best else escape(cell.value)
    if cell.is_second:
        value = f"<u>{value}</u>"
    return value + escape(cell.suffix)


def _with_margin(cell: Cell | None) -> str:
    if cell is None:
        return escape(ABSENT)
    return f"{_value(cell)} {_element('small', cell.margin)}" if cell.margin else _value(cell)


def _element(tag: str, content: str) -> str:
    return f"<{tag}>{escape(content)}</{tag}>"
