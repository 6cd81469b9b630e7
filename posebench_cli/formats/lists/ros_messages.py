"""Tables of ROS messages, as `rostopic echo -p`, bagpy and PlotJuggler write them."""

from posebench_cli.findings import InputError, a_few
from posebench_cli.formats.lists.reading import Reading, UnknownColumnsError
from posebench_cli.formats.text import cells, dialect, headers
from posebench_cli.formats.text.dialect import Survey

_MESSAGE_STAMP = ".*headerstamp"
_SPLIT_STAMP = "(.*header)?(stamp)?secs?", "(.*header)?(stamp)?n(ano)?secs?"


def stamp_columns(survey: Survey, reading: Reading) -> tuple[int, ...]:
    """The column of a ROS message's own stamp, or those of its seconds and nanoseconds.

    The `time` beside it is when the message was recorded, which is later. Some nodes leave the
    stamp at zero, and then there are no such columns.
    """
    for patterns in ((_MESSAGE_STAMP,), _SPLIT_STAMP):
        found = [headers.find_all(reading.titles, pattern) for pattern in patterns]
        if not all(found):
            continue
        columns = tuple(column for own in found for column in own)
        if len(columns) > len(patterns):
            raise UnknownColumnsError("the header has the stamps of several messages")
        rows = [row for row in reading.columns.sample(survey) if len(row) > max(columns)]
        for row in rows:
            if any(cells.number(row[column]) for column in columns):
                return columns
    return ()


def child_frame_column(survey: Survey) -> int | None:
    """That of a ROS message's `child_frame_id`, which says whose pose it is."""
    for _, titles, _ in dialect.header_lines(survey):
        found = headers.find_all(titles, ".*childframeid")
        if len(found) == 1:
            return found[0]
    return None


def require_one_child_frame(source: str, frames: list[str]) -> None:
    distinct = sorted({frame.strip() for frame in frames})
    if len(distinct) > 1:
        raise InputError(
            f"{source}: holds the poses of several frames, with the child_frame_id "
            f"{a_few(distinct)}. Keep the lines of one"
        )
