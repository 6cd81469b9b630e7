"""Opening input files, and reading them a line at a time."""

import codecs
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from posebench_cli.findings import InputError, line_error
from posebench_cli.formats import limits

STANDARD_INPUT = Path("-")

_MISTAKEN_FILES = {
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    b"\x1f\x8b\x08\x00": "gzip-compressed. Unpack it, or pipe it in with `zcat`",
    b"\x1f\x8b\x08\x08": "gzip-compressed. Unpack it, or pipe it in with `zcat`",
    b"SQLite format 3": "a database, which holds no poses. Give the model's folder",
}


def source_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def is_folder(path: Path) -> bool:
    return path != STANDARD_INPUT and os.path.isdir(path)  # noqa: PTH112  Never raises.


@contextmanager
def opened(path: Path, buffering: int = -1) -> Iterator[BinaryIO]:
    try:
        if path == STANDARD_INPUT and sys.stdin:
            yield sys.stdin.buffer
        else:
            with path.open("rb", buffering=buffering) as stream:
                yield stream
    except OSError as error:
        raise InputError(f"{source_name(path)}: cannot be read: {error.strerror}") from None


def head_of(path: Path) -> bytes:
    """The start of a regular file, enough to tell its format."""
    with opened(path) as stream:
        head = stream.read(8192)
    _refuse_mistaken(path, head)
    return head.removeprefix(codecs.BOM_UTF8)


def list_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a file that people save or type. The file is read at once."""
    source = source_name(path)
    with opened(path) as stream:
        too_large = path.is_file() and path.stat().st_size > limits.MAX_LIST_BYTES
        data = b"" if too_large else stream.read(limits.MAX_LIST_BYTES + 1)
    if too_large or len(data) > limits.MAX_LIST_BYTES:
        size = limits.MAX_LIST_BYTES >> 20
        raise InputError(
            f"{source}: over the limit of {size} MiB for a list. Is it the right file?"
        )
    _refuse_mistaken(path, data)
    if max(data.count(b"\n"), data.count(b"\r")) > limits.MAX_LIST_LINES:
        most = limits.MAX_LIST_LINES
        raise InputError(f"{source}: over the limit of {most:,} lines. Is it the right file?")
    # json's helper is the standard library's reader of UTF-8, -16 and -32 byte-order marks.
    text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors="replace")
    return _checked_lines(source, text)


def _checked_lines(source: str, text: io.TextIOWrapper) -> Iterator[tuple[int, str]]:
    longest = limits.MAX_LIST_LINE_LENGTH
    for number, line in enumerate(iter(lambda: text.readline(longest + 1), ""), 1):
        if "\0" in line:
            raise line_error(source, number, "this is binary data, not text. Is it the right file?")
        if len(line) > longest:
            raise line_error(source, number, f"over {longest:,} characters. Is it the right file?")
        # Files joined with `cat` keep their byte-order marks.
        yield number, line.lstrip("\ufeff").rstrip("\n")


def model_lines(path: Path, least_bytes: int = 0) -> Iterator[tuple[int, int, bytes]]:
    """The number, byte offset and content of each line of a model file, streamed.

    With `least_bytes`, they come in blocks of whole lines, numbered by the first.
    """
    head_of(path)
    longest = limits.MAX_MODEL_LINE_BYTES
    with opened(path, buffering=2**20) as stream:
        number, offset = 1, 3 if stream.read(3) == codecs.BOM_UTF8 else 0
        stream.seek(offset)
        while lines := stream.read(least_bytes) + stream.readline(longest):
            if len(lines) >= longest:
                raise line_error(path, number, f"over the limit of {longest >> 20} MiB a line")
            yield number, offset, lines
            number += lines.count(b"\n") if least_bytes else 1
            offset += len(lines)


def data_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The numbered lines of a model file that are neither blank nor comments."""
    for number, _, line in model_lines(path):
        content = line.strip()
        if content and not content.startswith(b"#"):
            yield number, content


def decode_name(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


@contextmanager
def reading_line(path: Path, number: int, expected: str) -> Iterator[None]:
    """Turn a failure to parse into an error that gives the line and its expected form."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, IndexError, OverflowError, StopIteration):
        raise unreadable_line(path, number, expected) from None


def unreadable_line(path: Path, number: int, expected: str) -> InputError:
    return line_error(path, number, f"expected `{expected}`. The file may be cut or damaged")


def _refuse_mistaken(path: Path, head: bytes) -> None:
    for magic, what in _MISTAKEN_FILES.items():
        if head.startswith(magic):
            raise InputError(f"{source_name(path)}: this is {what}")
