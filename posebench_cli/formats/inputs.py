"""Read any input, recognising its format from its content."""

import itertools
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from posebench_cli.findings import InputError
from posebench_cli.formats import cambridge, files, in_memory, kapture, nvm, pose_list, query_list
from posebench_cli.formats.colmap import model as colmap
from posebench_cli.formats.colmap import text as colmap_text
from posebench_cli.scene import Reference, Submission

PathLike: TypeAlias = str | os.PathLike[str]
ReferenceLike: TypeAlias = PathLike | Mapping[str, Any] | Reference
SubmissionLike: TypeAlias = PathLike | Mapping[str, Any] | Submission


def read_reference(source: ReferenceLike) -> Reference:
    """Read a model or a list of poses once, to score any number of submissions against it."""
    if isinstance(source, Reference):
        return source
    if isinstance(source, Mapping):
        return in_memory.read(source).as_reference()
    path = Path(source)
    reader = _model_reader(path)
    if reader is None:
        return _read_list(path).as_reference()
    lists = [query_list.read(file, file.stem) for file in _query_files(path)]
    return replace(reader.read_reference(path), query_lists=lists)


def read_submission(source: SubmissionLike) -> Submission:
    if isinstance(source, Submission):
        return source
    if isinstance(source, Mapping):
        return in_memory.read(source)
    path = Path(source)
    reader = _model_reader(path)
    return reader.read_submission(path) if reader else _read_list(path)


def is_model(source: object) -> bool:
    """Whether an input may come with points and observations of its own."""
    return isinstance(source, str | os.PathLike) and _model_reader(Path(source)) is not None


def files_behind(path: Path) -> list[Path]:
    """Every file that reading this input may touch."""
    if _is_folder(path):
        return [*colmap.input_files(path), *kapture.input_files(path), *_query_files(path)]
    return [path, *(colmap.input_files(path.parent) if path.stem in colmap.STEMS else ())]


class _ModelReader(Protocol):
    def read_reference(self, path: Path, /) -> Reference: ...
    def read_submission(self, path: Path, /) -> Submission: ...


def _model_reader(path: Path) -> _ModelReader | None:
    """The module for a model's format, or None for a list."""
    if _is_folder(path):
        return kapture if kapture.recognises(path) else colmap
    head = _head(path)
    if nvm.recognises(head):
        return nvm
    return colmap if colmap.recognises(path, head) else None


def _is_folder(path: Path) -> bool:
    return path != files.STANDARD_INPUT and os.path.isdir(path)  # noqa: PTH112  Never raises.


def _head(path: Path) -> bytes:
    """Nothing for a pipe, which can be read only once."""
    regular = path != files.STANDARD_INPUT and os.path.isfile(path)  # noqa: PTH113
    return files.head_of(path) if regular else b""


def _query_files(folder: Path) -> list[Path]:
    """None beside a model that is given as a single file."""
    return sorted(folder.glob("queries/[!.]*.[tT][xX][tT]"))


def _read_list(path: Path) -> Submission:
    source, lines = files.source_name(path), files.list_lines(path)
    first = list(itertools.islice(lines, 10))
    head = "\n".join(line for _, line in first).encode()
    if nvm.recognises(head) or colmap_text.recognises_images(head):
        raise InputError(f"{source}: a model cannot come from a pipe or in UTF-16. Give its path")
    reader = cambridge if cambridge.recognises(first) else pose_list
    return reader.read(source, itertools.chain(first, lines))
