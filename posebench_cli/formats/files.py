"""Opening input files, also inside archives, and reading them a line at a time."""

import codecs
import io
import json
import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from posebench_cli.findings import InputError, line_error
from posebench_cli.formats import archives, limits

STANDARD_INPUT = Path("-")
JSON_START = re.compile(r'(\[\s*)?\{\s*["}]|\[\s*[\[\]"]')
"""Fits the start of JSON, but not a list whose first name is `[left] 1.jpg` or `{4f2a}.jpg`."""
_HEAD_BYTES = 8192
_CHUNK_BYTES = 2**20

_GZIP = "gzip-compressed. End its name with .gz, or pipe it in with `zcat`"
_MISTAKEN_FILES = {
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
    b"PK\x03\x04": "a workbook or a zip archive. Save the sheet as CSV, or unpack it",
    b"\x1f\x8b\x08\x00": _GZIP,
    b"\x1f\x8b\x08\x08": _GZIP,
    b"SQLite format 3": "a database, which holds no poses. Give the model's folder",
}


def source_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def is_folder(path: Path) -> bool:
    return path != STANDARD_INPUT and os.path.isdir(path)  # noqa: PTH112  Never raises.


def is_file(path: Path) -> bool:
    """Whether the path can be read twice, as a file or an archive's member can and a pipe not."""
    regular = path != STANDARD_INPUT and os.path.isfile(path)  # noqa: PTH113  Never raises.
    return regular or archives.holding(path) is not None


def identity(path: Path, stream: int = 0) -> tuple[int, int] | str:
    """A value that is equal for two paths of one file, such as links.

    `-` stands for the file that the descriptor `stream` is redirected to.
    """
    try:
        status = os.fstat(stream) if str(path) == "-" else path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def exists(path: Path) -> bool:
    """Whether the path is on disk or in an archive. A damaged archive is an error."""
    if os.path.lexists(path):
        return True
    archive = archives.holding(path)
    return archive is not None and path in archives.members(archive)


@contextmanager
def opened(path: Path, buffering: int = -1) -> Iterator[BinaryIO]:
    """Open for reading bytes. A file in an archive is unpacked into memory, up to a limit."""
    try:
        if path == STANDARD_INPUT and sys.stdin:
            yield sys.stdin.buffer
        elif archive := archives.holding(path):
            content = archives.read(archive, path, limits.MAX_LIST_BYTES + 1)
            if len(content) > limits.MAX_LIST_BYTES:
                raise archives.too_large(path)
            yield io.BytesIO(content)
        else:
            with path.open("rb", buffering=buffering) as stream:
                yield stream
    except OSError as error:
        raise InputError(f"{source_name(path)}: cannot be read: {error.strerror}") from None


def head_of(path: Path) -> bytes:
    """The start of a regular file, enough to tell its format."""
    if archive := archives.holding(path):
        head = archives.read(archive, path, _HEAD_BYTES)
    else:
        with opened(path) as stream:
            head = stream.read(_HEAD_BYTES)
    _refuse_mistaken(path, head)
    return head.removeprefix(codecs.BOM_UTF8)


def content_of(path: Path) -> bytes:
    """The whole of a file that is no larger than a list may be."""
    return b"".join(_chunks_of(path))


def _chunks_of(path: Path) -> deque[bytes]:
    """The content in one or more chunks, so that a reader can free each as it goes."""
    most = limits.MAX_LIST_BYTES
    with opened(path) as stream:
        too_large = path.is_file() and path.stat().st_size > most
        read = iter(lambda: stream.read(_CHUNK_BYTES), b"")
        most_chunks = 0 if too_large else most // _CHUNK_BYTES + 1
        chunks = deque(islice(read, most_chunks))
    if too_large or sum(map(len, chunks)) > most:
        cause = f"over the limit of {most >> 20} MiB for a list. Is it the right file?"
        raise InputError(f"{source_name(path)}: {cause}")
    chunks.append(b"")
    _refuse_mistaken(path, chunks[0])
    return chunks


def list_lines(path: Path) -> Iterator[tuple[int, str]]:
    return enumerate(text_lines(path), 1)


def text_lines(path: Path) -> Iterator[str]:
    """The lines of a file that people save or type. The file is read at once."""
    source = source_name(path)
    chunks = _chunks_of(path)
    most = limits.MAX_LIST_LINES
    for end in (b"\n", b"\r"):
        if sum(chunk.count(end) for chunk in chunks if end in chunk) > most:
            raise InputError(f"{source}: over the limit of {most:,} lines. Is it the right file?")
    return chain.from_iterable(_blocks_of_lines(source, chunks))


def _blocks_of_lines(source: str, chunks: deque[bytes]) -> Iterator[list[str]]:
    # json's helper is the standard library's reader of UTF-8, -16 and -32 byte-order marks.
    decoder = codecs.getincrementaldecoder(json.detect_encoding(chunks[0]))("replace")
    decode = io.IncrementalNewlineDecoder(decoder, translate=True).decode
    longest = limits.MAX_LIST_LINE_LENGTH
    first = 1
    unfinished = ""
    while chunks:
        text = unfinished + decode(chunks.popleft(), final=not chunks)
        # Files joined with `cat` keep their byte-order marks.
        lines = text.replace("\ufeff", "").split("\n")
        if "\0" in text:
            number = first + text.count("\n", 0, text.index("\0"))
            raise line_error(source, number, "this is binary data, not text. Is it the right file?")
        if max(map(len, lines)) > longest:
            number = first + lines.index(max(lines, key=len))
            raise line_error(source, number, f"over {longest:,} characters. Is it the right file?")
        unfinished = lines.pop()
        first += len(lines)
        yield lines
    yield [unfinished] if unfinished else []


def model_lines(path: Path, least_bytes: int = 0) -> Iterator[tuple[int, int, bytes]]:
    """The number, byte offset and content of each line of a model file, streamed.

    With `least_bytes`, they come in blocks of whole lines, numbered by the first.
    """
    head_of(path)
    longest = limits.MAX_MODEL_LINE_BYTES
    with opened(path, buffering=2**20) as stream:
        number = 1
        offset = 3 if stream.read(3) == codecs.BOM_UTF8 else 0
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
    if head.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise InputError(f"{source_name(path)}: this is a tar archive. Unpack it, or use zip")
    for magic, what in _MISTAKEN_FILES.items():
        if head.startswith(magic):
            raise InputError(f"{source_name(path)}: this is {what}")
