"""Tables to paste into a paper. They need only booktabs, and compile with pdfLaTeX."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from posebench_cli.output.numbers import heading
from posebench_cli.output.tables import sheet_cells
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.grid import Grid
from posebench_cli.output.tables.wide_table import Strip, WideTable
from posebench_cli.output.text import printable

_PAGE_PT = 469
"""The narrowest usual text block: that of the two-column `article`. CVPR's has 496."""


class _Size(NamedTuple):
    command: str
    em_pt: float
    gap_pt: int


_SIZES = (
    _Size(r"\small", 9.25, 6),
    _Size(r"\small", 9.25, 3),
    _Size(r"\footnotesize", 8.5, 3),
    _Size(r"\scriptsize", 8.0, 3),
    _Size(r"\scriptsize", 8.0, 2),
    _Size(r"\fontsize{6}{7}\selectfont", 7.4, 2),
)
_SHRINKING = (r"\providecommand{\resizebox}[3]{#3}", r"\resizebox{\linewidth}{!}{%")
"""For a table that fits the page in no size. Without graphicx it still compiles."""
FAILED = "\xd7"
_TINY = re.compile(r"{\\tiny(.*?)}")
_TINY_SHARE = 0.85
_CITATION = re.compile(r"\\cite\w*(\[.*?\])*{.*?}")

# In the order of Unicode. LaTeX has no omicron.
_GREEK = str.split(
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
_SYMBOLS = {
    **{chr(0x3B1 + index): rf"\{name}" for index, name in enumerate(_GREEK) if name != "-"},
    **{chr(0x391 + i): rf"\{_GREEK[i].title()}" for i in (2, 3, 7, 10, 13, 15, 18, 20, 21, 23, 24)},
    **{"≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "±": r"\pm", "\xd7": r"\times"},
    **{"→": r"\rightarrow", "←": r"\leftarrow", "↑": r"\uparrow", "↓": r"\downarrow"},
    **{"°": r"^\circ", "†": r"^\dagger", "‡": r"^\ddagger", "∞": r"\infty", "·": r"\cdot"},
    **{
        "²": "^2",
        "³": "^3",
        "µ": r"\mu",
        "\u2212": "-",
        "\u2113": r"\ell",
        "★": r"\star",
        "✓": r"\surd",
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_ESCAPES = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "[]*`"}
    | {character: f"${command}$" for character, command in _SYMBOLS.items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"\u2013": "--", "\u2014": "---", "\u2018": "{`}", "\u2019": "'", "“": "{``}", "”": "''"}
    | {"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "ł": r"\l{}", "Ł": r"\L{}"}
)


def long(grid: Grid, notes: Sequence[str], signature: str) -> str:
    """A `tabular`. Intervals get a small row of their own, which keeps it narrow."""
    headings = [*map(str.title, grid.titles), *(escape(heading(m, True)) for m in grid.metrics)]
    lines = [_row(headings)]
    for index, row in enumerate(grid.rows):
        cells = [row.cells.get(metric.name) for metric in grid.metrics]
        margins = [_number(cell.margin) if cell else "" for cell in cells]
        values = [_value(cell) if cell else "--" for cell in cells]
        if index == 0 or row.starts_group:
            lines.append(r"\midrule")
        lines.append(_row([*map(escape, row.labels), *values]))
        if any(margins):
            blanks = [""] * len(row.labels)
            small = [rf"{{\scriptsize {margin}}}" for margin in margins]
            lines.append(_row([*blanks, *small]))
    columns = "l" * len(grid.titles) + "c" * len(grid.metrics)
    return _document(_tabular(columns, lines), notes, signature)


def wide(table: WideTable, legend: str, notes: Sequence[str], signature: str) -> str:
    """A `table*` in the largest type that fits the page.

    The legend is its caption, or stands beneath it if the author gave one.
    """
    labels = table.labels(escape, as_latex=True)
    strips = [*labels, *table.strips(_value, escape)]
    ems = sum(max(map(_ems, (strip.heading, *strip.texts))) for strip in strips)
    gaps = 2 * (len(strips) - 1)
    fitting = [size for size in _SIZES if ems * size.em_pt + gaps * size.gap_pt <= _PAGE_PT]
    size = fitting[0] if fitting else _SIZES[1]
    columns = "r" * (len(labels) - 1) + "l" + "c" * (len(strips) - len(labels))
    tabular = _tabular(f"@{{}}{columns}@{{}}", _wide_rows(table, strips))
    titles = dict.fromkeys(metric.title for metric in table.blocks[0].places.values())
    caption = table.caption or legend or f"{', '.join(titles)}."
    lines = [
        r"\begin{table*}[t]",
        r"\centering",
        rf"\caption{{{escape(caption)}}}",
        rf"\label{{{table.label or _default_label(table)}}}",
        r"\smallskip",
        size.command,
        rf"\setlength{{\tabcolsep}}{{{size.gap_pt}pt}}",
        *(tabular if fitting else [*_SHRINKING, *tabular[:-1], tabular[-1] + "}"]),
    ]
    if table.caption and legend:
        unbroken = escape(legend).replace(": ", ":~")
        lines.append(rf"\par\smallskip{{\footnotesize {unbroken}\par}}")
    if not fitting:
        notes = ["It needs graphicx too, to shrink to the page.", *notes]
    return _document([*lines, r"\end{table*}"], notes, signature)


def _default_label(table: WideTable) -> str:
    """The benchmark and the references, as in `tab:7scenes-sfm-slam`."""
    benchmark = table.blocks[0].scores.settings.benchmark or "poses"
    words = " ".join([benchmark, *(block.title for block in table.blocks)])
    return "tab:" + "-".join(re.findall("[a-z0-9]+", words.lower()))


def _wide_rows(table: WideTable, strips: Sequence[Strip]) -> list[str]:
    lines = _reference_titles(strips) if any(strip.block for strip in strips) else []
    lines.append(_row(strip.heading for strip in strips))
    families = table.family_starts()
    for index, texts in enumerate(zip(*(strip.texts for strip in strips), strict=True)):
        if index == 0 or index in families:
            lines.append(r"\midrule")
        if family := families.get(index):
            title = rf"\textit{{{escape(family)}}}"
            lines.append(_row([rf"\multicolumn{{{len(strips)}}}{{@{{}}l}}{{{title}}}"]))
        lines.append(_row(texts))
    return lines


def _reference_titles(strips: Sequence[Strip]) -> list[str]:
    """A row with each reference's title over its columns, and the rules beneath those."""
    titles = []
    rules = []
    end = 0
    for title, own in groupby(strip.block for strip in strips):
        count = len(list(own))
        titles.append(rf"\multicolumn{{{count}}}{{c}}{{{title}}}")
        if title:
            trimmed = "l" if end + count == len(strips) else "lr"
            rules.append(rf"\cmidrule({trimmed}){{{end + 1}-{end + count}}}")
        end += count
    return [_row(titles), " ".join(rules)]


def escape(label: str) -> str:
    # TeX joins hyphens into dashes and reads `$$` as a display, so `{}` keeps them apart.
    text = re.sub("-(?=-)", "-\0", unicodedata.normalize("NFC", printable(label)))
    return "".join(map(_character, text)).replace("\0", "{}").replace("$$", "${}$")


def _character(character: str) -> str:
    """pdfLaTeX stops at a character that it has no glyph for, so those are given by number."""
    if character in _ESCAPES or character.isascii():
        return _ESCAPES.get(character, character)
    decomposed = unicodedata.normalize("NFD", character)
    letter = decomposed[0]
    marks = decomposed[1:]
    if letter.isascii() and letter.isalpha() and marks in _ACCENTS:
        return rf"\{_ACCENTS[marks]}{{{letter}}}"
    return f"(U+{ord(character):04X})"


def _value(cell: Cell) -> str:
    value = escape(FAILED) if cell.value == sheet_cells.FAILED else _number(cell.value)
    if cell.is_best:
        value = rf"\textbf{{{value}}}"
    if cell.is_second:
        value = rf"\underline{{{value}}}"
    if cell.kept_runs:
        value += rf"\,{{\tiny({cell.kept_runs})}}"
    if cell.deviation:
        value += rf"{{\tiny$\pm${_number(cell.deviation)}}}"
    if cell.is_tied:
        value += r"$^\dagger$"
    return value


def _number(text: str) -> str:
    return re.sub("(?<!e)-", "$-$", text).replace("inf", r"$\infty$").replace("$$", "")


def _ems(source: str) -> float:
    """A generous estimate of a cell's width, in Computer Modern."""
    tiny = sum(map(_ems, _TINY.findall(source)))
    rest = _CITATION.sub("[00]", _TINY.sub("", source))
    bold = "".join(re.findall(r"\\textbf{(.*?)}", rest))
    plain = re.sub(r"\\(text(bf|it|sc|rm)?|math[a-z]+|underline|emph)\b", "", rest)
    plain = re.sub(r"\\[a-zA-Z]+", "0", plain)  # Any other command is a symbol, a digit wide.
    plain = re.sub(r"[{}$^\\]", "", plain)
    return sum(map(_ems_of_character, plain)) + 0.07 * len(bold) + _TINY_SHARE * tiny


def _ems_of_character(character: str) -> float:
    if character in ".,' il[]":
        return 0.28
    if character.isupper() or character in "mw+%":
        return 0.75
    return 0.51


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _tabular(columns: str, lines: Sequence[str]) -> list[str]:
    return [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        *lines,
        r"\bottomrule",
        r"\end{tabular}",
    ]


def _document(lines: Sequence[str], notes: Sequence[str], signature: str) -> str:
    comments = list(map(escape, ["Needs the booktabs package.", *notes]))
    comments += map(printable, signature.split("\n"))
    return "\n".join([*lines, *(f"% {comment}" for comment in comments)]) + "\n"
