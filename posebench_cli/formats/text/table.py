"""Lists with a name and some numbers on each line, however they were saved or typed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from posebench_cli.findings import Finding, InputError, line_error
from posebench_cli.formats import limits
from posebench_cli.formats.text import cells, headers, rows
from posebench_cli.formats.text.rows import Form, Row
from posebench_cli.records import names

_MAX_TITLE_LINES = 20
_MAX_FAULTS = 1000
NOT_UTF8 = "the name is not UTF-8. Save the file as UTF-8 (in Excel: CSV UTF-8)"


@dataclass
class Table:
    source: str
    form: Form
    header: headers.Header | None = None
    names: list[str] = field(default_factory=list)
    numbers: list[list[float]] = field(default_factory=list)
    """In the order of the file."""
    lines: list[int] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)
    _decimal_marks: set[str] = field(default_factory=set)
    _doubtful_lines: list[int] = field(default_factory=list)

    @property
    def layout(self) -> tuple[int, ...]:
        return self.header.layout if self.header else tuple(range(len(self.form.patterns)))

    def add(self, number: int, row: Row) -> None:
        if "\ufffd" in row.name:
            self.reject(number, NOT_UTF8)
        elif len(row.name) > names.MAX_NAME_LENGTH:
            self.reject(number, f"the name is over {names.MAX_NAME_LENGTH:,} characters long")
        elif len(self.names) == limits.MAX_IMAGES:
            raise InputError(f"{self.source}: over the limit of {limits.MAX_IMAGES:,} lines")
        else:
            self.names.append(cells.unquote(row.name))
            self.numbers.append(row.numbers)
            self.lines.append(number)
            self._decimal_marks |= cells.decimal_marks(row.cells)
            if cells.may_group_thousands(row.cells):
                self._doubtful_lines.append(number)

    def reject(self, number: int, cause: str) -> None:
        self.faults.append(Finding("unreadable", cause, self.source, (number,)))
        if len(self.faults) > _MAX_FAULTS + len(self.names):
            raise InputError(f"{self.faults[0]}. Most other lines are unreadable too")

    def set_header(self, number: int, header: headers.Header) -> None:
        if self.names and header.layout != self.layout:
            raise line_error(self.source, number, "this header changes the order of the columns")
        self.header = header

    def check_decimal_marks(self) -> None:
        if len(self._decimal_marks) > 1 and self._doubtful_lines:
            cause = (
                "decimal points and decimal commas are mixed, so a number like 1,234 is "
                "ambiguous. Use one decimal mark and no thousands separator"
            )
            lines = tuple(self._doubtful_lines)
            self.faults.append(Finding("unreadable", cause, self.source, lines))


def read(source: str, lines: Iterable[tuple[int, str]], form: Form) -> Table:
    """Every line is a row, a header, a comment, a leading title or a fault; none is skipped."""
    table, titles_left = Table(source, form), _MAX_TITLE_LINES
    for number, line in lines:
        if cells.is_blank(line):
            continue
        at_top = not table.names
        if (comment := cells.comment_text(line)) is not None:
            if at_top and not table.header:
                table.header = _commented_header(comment, form)
        elif (row := rows.best(line, form, table.header)) and not (
            at_top and rows.is_padded_title(row)
        ):
            table.add(number, row)
        elif header := headers.parse(line, form.patterns):
            table.set_header(number, header)
        elif rows.names_columns(line, form):
            raise line_error(source, number, f"the header must name all of `{form.spelled}`")
        elif at_top and titles_left and not rows.resembles_data(line, form, table.header):
            titles_left -= 1
        else:
            table.reject(number, rows.why_unreadable(line, form))
    table.check_decimal_marks()
    return table


def _commented_header(comment: str, form: Form) -> headers.Header | None:
    """np.savetxt and the TUM tools put their header in a comment. Prose around it rules it out."""
    header = headers.parse(comment.strip(), form.patterns)
    if header and (header.is_name_then_numbers or header.name_column in (0, header.width - 1)):
        return header
    return None
