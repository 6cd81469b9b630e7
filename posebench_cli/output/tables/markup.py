"""Tables to paste into a paper or a web page."""

import re
from collections.abc import Sequence

from posebench_cli.output.tables.grid import Cell, Grid
from posebench_cli.output.text import printable

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_MARKDOWN = str.maketrans(
    {character: "\\" + character for character in "\\`*_[]|~$#"}
    | {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
)


def markdown(grid: Grid, legend: str, ranked: bool, remarks: Sequence[str], signature: str) -> str:
    def spelled(cell: Cell | None) -> str:
        if cell is None:
            return "-"
        emphasis = {"best": "**", "tied": "_", "": ""}[cell.mark]
        return f"{emphasis}{cell.value}{emphasis} {cell.interval}"

    rows = [
        [*grid.titles, *(metric.name for metric in grid.metrics)],
        [":--"] * len(grid.titles) + ["--:"] * len(grid.metrics),
        *(
            [
                *map(escape_markdown, row.labels),
                *(spelled(row.cells.get(m.name)) for m in grid.metrics),
            ]
            for row in grid.rows
        ),
    ]
    legend += " Bold: best. Italic: not significantly worse." if ranked else ""
    notes = " ".join(map(escape_markdown, [legend, *remarks]))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{notes}\n\n`{signature}`\n"


def latex(grid: Grid, legend: str, ranked: bool, remarks: Sequence[str], signature: str) -> str:
    """A booktabs `tabular`. Intervals get a small row of their own, which keeps it narrow."""

    def row_of(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    def value(cell: Cell | None) -> str:
        forms = {"best": r"\textbf{%s}", "tied": r"\underline{%s}", "": "%s"}
        return forms[cell.mark] % _with_infinity(cell.value) if cell else "--"

    def interval(cell: Cell | None) -> str:
        return r"{\scriptsize %s}" % _with_infinity(cell.interval) if cell else ""  # noqa: UP031

    lines = [
        r"\begin{tabular}{" + "l" * len(grid.titles) + "c" * len(grid.metrics) + "}",
        r"\toprule",
        row_of([*grid.titles, *(escape_latex(metric.name) for metric in grid.metrics)]),
    ]
    for index, row in enumerate(grid.rows):
        cells = [row.cells.get(metric.name) for metric in grid.metrics]
        lines += [r"\midrule"] if row.starts_group or not index else []
        lines.append(row_of([*map(escape_latex, row.labels), *map(value, cells)]))
        lines.append(row_of([""] * len(row.labels) + list(map(interval, cells))))
    legend += " Bold: best. Underlined: not significantly worse." if ranked else ""
    notes = map(escape_latex, [r"Needs the booktabs package.", legend, *remarks])
    comments = [f"% {note}" for note in (*notes, signature)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", *comments]) + "\n"


def escape_markdown(label: str) -> str:
    return printable(label).translate(_MARKDOWN)


def escape_latex(label: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(label).translate(_LATEX))


def _with_infinity(number: str) -> str:
    return number.replace("inf", r"$\infty$")
