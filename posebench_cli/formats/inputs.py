"""Read any input, recognising its format from its content."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from posebench_cli.findings import InputError
from posebench_cli.formats import archives, files, in_memory
from posebench_cli.formats.colmap import model as colmap
from posebench_cli.formats.datasets import (
    cambridge_scene,
    map_free,
    matching_challenge,
    real_estate,
    rio10,
)
from posebench_cli.formats.lists import pose_list, query_list, trajectory_log
from posebench_cli.formats.lists.reading import UNDECLARED, Declaration
from posebench_cli.formats.models import bundler, kapture, nvm, ply
from posebench_cli.formats.nerf import llff, pose_json
from posebench_cli.formats.pose_folders import pose_files
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import PathLike

PosesLike: TypeAlias = PathLike | Mapping[str, Any] | tuple[Iterable[str], Any] | PoseSet


class Format(Protocol):
    """What the module of each format provides."""

    def recognises(self, path: Path, head: bytes, /) -> bool:
        """`head` is the start of a regular file, and empty for a folder or a pipe."""

    def read(self, path: Path, /) -> PoseSet: ...

    def input_files(self, path: Path, /) -> list[Path]:
        """Every file that `read` may touch, so that no output replaces one."""


# The first that recognises a path reads it. COLMAP takes any other folder, and a list any file.
FORMATS: tuple[Format, ...] = (
    kapture,
    cambridge_scene,
    nvm,
    bundler,
    llff,
    pose_json,
    matching_challenge,
    real_estate,
    trajectory_log,
    rio10,
    pose_files,
    map_free,
    colmap,
    pose_list,
)


def read_poses(source: PosesLike, declaration: Declaration = UNDECLARED) -> PoseSet:
    """Only a list has columns, so any other input is read without a column of confidences."""
    if isinstance(source, PoseSet):
        if declaration.columns not in ("", source.columns):
            raise InputError(
                f"{source.source}: was read without these columns. Give them to read_submission "
                "or read_reference"
            )
        return source
    if not isinstance(source, str | os.PathLike):
        return in_memory.read(source)
    path = Path(source)
    form = format_of(path)
    if declaration.columns and not _may_be_table(path, form):
        raise InputError(
            f"{path}: is no table with a pose a line, so {declaration.option} cannot apply. To "
            "compare it with such a table, rewrite that first with `posebench convert --columns`"
        )
    is_list = declaration.columns or form is pose_list
    poses = pose_list.read(path, declaration) if is_list else form.read(path)
    lists = [query_list.read(file, file.stem) for file in _query_files(path)]
    return replace(poses, query_lists=lists) if lists else poses


def _may_be_table(path: Path, form: Format) -> bool:
    """A lab's own table may look like a RealEstate10K clip, or like COLMAP's `images.txt`."""
    if form is colmap:
        return files.is_file(path) and path.stem not in colmap.STEMS and not colmap.is_zipped(path)
    return form in (pose_list, real_estate)


def files_behind(path: Path) -> list[Path]:
    """Every file that reading this input may touch."""
    if archive := archives.holding(path):
        is_cloud = path.name.lower().endswith(".ply.gz")
        return [archive, *ply.input_files(path)[1:]] if is_cloud else [archive]
    if files.is_file(path) and ply.recognises(path, files.head_of(path)):
        return ply.input_files(path)
    return [*format_of(path).input_files(path), *_query_files(path)]


def format_of(path: Path) -> Format:
    """The first two are told by the path, since it leads to no file whose head could be read."""
    if matching_challenge.names_a_scene(path):
        return matching_challenge
    if colmap.is_zipped(path):
        return colmap
    head = files.head_of(path) if files.is_file(path) else b""
    if archives.holding(path) and colmap.recognises(path, head):
        raise InputError(f"{path}: one file of a COLMAP model. Unpack it, or zip the whole model")
    return next(form for form in FORMATS if form.recognises(path, head))


def _query_files(folder: Path) -> list[Path]:
    """The lists in a model's `queries` folder. A model that is given as one file has none."""
    if not archives.holding(folder):
        return sorted(folder.glob("queries/[!.]*.[tT][xX][tT]"))
    members = archives.members_under(folder / "queries")
    lists = (file for file in members if file.parent == folder / "queries")
    return sorted(file for file in lists if file.suffix.lower() == ".txt")
