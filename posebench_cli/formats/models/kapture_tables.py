"""kapture's comma-separated tables."""

from collections.abc import Iterator
from pathlib import Path

from posebench_cli.formats import files


def table_rows(path: Path, required: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and fields. An absent table is empty, unless it is `required`."""
    if required or path.exists():
        for number, line in files.data_lines(path):
            yield number, [field.strip() for field in files.decode_name(line).split(",")]
