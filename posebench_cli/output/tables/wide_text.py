"""A wide table with its sentences and signatures, in each format."""

from posebench_cli.findings import InputError
from posebench_cli.output import remarks, text
from posebench_cli.output.tables import html, latex, markdown, order_changes, terminal, wide_verdict
from posebench_cli.output.tables.sheet_cells import FAILED
from posebench_cli.output.tables.wide_table import COPIED, WideTable


def render(table: WideTable, style: str, screen_width: int | None = None) -> str:
    """Sentences are wrapped only if there is a `screen_width`."""
    if table.label and style not in ("latex", "html"):
        raise InputError("--label has no effect without --format latex or html")
    legend = " ".join(filter(None, [*table.legend, *_marks(table, style)]))
    notes = [*table.notes, *_notes(table)]
    closing = [*wide_verdict.of_each_reference(table), *order_changes.sentences(table)]
    signatures = [text.printable(block.scores.signature) for block in table.blocks]
    if style == "latex":
        return latex.wide(table, legend, [*notes, *closing], "\n".join(signatures))
    if style == "html":
        return html.page(table, legend, closing, notes, signatures)
    paragraphs = [list(filter(None, own)) for own in ([table.caption], [legend], notes, closing)]
    if style == "markdown":
        return markdown.wide(table, list(map(" ".join, paragraphs)), "\n".join(signatures))
    prose = [text.wrapped(sentences, screen_width) for sentences in paragraphs]
    return text.paragraphs(terminal.wide(table), *prose, signatures)


def _notes(table: WideTable) -> list[str]:
    """Those that hold for every reference come first, and the others after its title."""
    lines = []
    for block in table.blocks:
        context = remarks.context(block.scores, list(block.places.values()))
        contest = [*remarks.disagreements(block.scores), *wide_verdict.notes(block)]
        lines.append([*block.scores.shared_notes, *context, *contest])
    shared = [line for line in lines[0] if all(line in own for own in lines)]
    return shared + [
        f"{block.title}: {line}"
        for block, own in zip(table.blocks, lines, strict=True)
        for line in own
        if line not in shared
    ]


def _marks(table: WideTable, style: str) -> list[str]:
    """The sentences that explain those which occur."""
    if style == "table":
        best, tied, second = terminal.BEST, terminal.TIED, terminal.SECOND
        copied = COPIED
    else:
        best, tied, second = "Bold:", "†:", "Underlined:"
        copied = f"{COPIED}:"
    cells = table.cells
    sentences = [remarks.marks(table.blocks[0].scores, cells, best, tied, second)]
    if any(row.is_copied for row in table.rows):
        sentences.append(f"{copied} copied from its publication, and in no test.")
    if any(cell.value == FAILED for cell in cells):
        sentences.append(f"{latex.FAILED if style == 'latex' else FAILED}: failed.")
    return sentences
