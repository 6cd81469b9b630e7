"""The Image Matching Challenge's CSV: a world-to-camera rotation and translation, a cell each.

One file may hold many scenes, each in its own frame. `submission.csv/NAME` is the path of one.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Ints
from posebench_cli.findings import Code, Finding, InputError, a_few, counted, line_error, shorten
from posebench_cli.formats import files, limits, matrices
from posebench_cli.formats.text import cells, lookalikes
from posebench_cli.records.pose_set import PoseSet

_NOTE = "read as the Image Matching Challenge's CSV, world to camera"
_HEADER = "dataset,scene,image,rotation_matrix,translation_vector"
# In order of preference: where there is an `image`, the `image_id` only numbers the rows.
_NAME_TITLES = ("imagepath", "image", "imagename", "imageid", "name", "filename")
_NO_SCENE = "outliers"


@dataclass(frozen=True, kw_only=True)
class _Row:
    line: int
    dataset: str
    scene: str
    name: str
    rotation: list[float]
    translation: list[float]

    @property
    def scene_key(self) -> tuple[str, str]:
        return self.dataset, self.scene

    @property
    def is_posed(self) -> bool:
        return all(map(math.isfinite, self.rotation + self.translation)) and any(self.rotation)

    @property
    def is_identity(self) -> bool:
        return self.rotation == [1, 0, 0, 0, 1, 0, 0, 0, 1] and not any(self.translation)


def recognises(path: Path, head: bytes) -> bool:
    return lookalikes.is_matching_challenge(lookalikes.lines_of(head))


def names_a_scene(path: Path) -> bool:
    """Whether the path leads into such a file, as `submission.csv/church` does."""
    if not files.is_file(path.parent) or files.exists(path):
        return False
    try:
        return recognises(path.parent, files.head_of(path.parent))
    except InputError:  # It is a folder in an archive, or an archive of several files.
        return False


def input_files(path: Path) -> list[Path]:
    return [path.parent if names_a_scene(path) else path]


def scene_paths(file: Path) -> list[Path]:
    """The path of each scene in the file."""
    rows, _ = _read_rows(file)
    return [file / label for label in _labels(rows).values()]


def read(path: Path) -> PoseSet:
    [file] = input_files(path)
    rows, faults = _read_rows(file)
    if not rows and not faults:
        raise InputError(f"{file}: holds no poses")
    rows = _only_scene(file, rows) if file == path else _chosen(file, path.name, rows)
    rows, warnings = _without_placeholders(rows, str(path))
    rotations = np.reshape([row.rotation for row in rows], (-1, 3, 3))
    translations = np.reshape([row.translation for row in rows], (-1, 3, 1))
    cam_from_world = np.concatenate([rotations, translations], axis=2)
    return PoseSet(
        source=str(path),
        names=[row.name for row in rows],
        numbers=matrices.numbers(cam_from_world, lambda row: f"{file}, line {rows[row].line}"),
        layout=matrices.LAYOUT,
        lines=[row.line for row in rows],
        sub_models=_sub_models(rows),
        warnings=[Finding(Code.LAYOUT, _NOTE, str(path)), *warnings],
        faults=faults,
    ).without_repeats()


def _without_placeholders(rows: list[_Row], source: str) -> tuple[list[_Row], list[Finding]]:
    """Until 2024 the challenge's baseline wrote the identity for an image that it had lost.

    A single identity in a scene may be the camera that fixes its frame, and so stays a pose.
    """
    identities = Counter(row.scene_key for row in rows if row.is_identity)
    lost = {row.line for row in rows if row.is_identity and identities[row.scene_key] > 1}
    if not lost:
        return rows, []
    message = f"{counted(len(lost), 'image')} share the identity as a pose, which marks a failure"
    failed = [math.nan] * 9
    rows = [replace(row, rotation=failed) if row.line in lost else row for row in rows]
    return rows, [Finding(Code.LAYOUT, message, source)]


def paths_by_dataset(reference: Path, submission: Path) -> dict[str, Path]:
    """For each scene of the reference that the submission has not named, its dataset's path there.

    Since 2025 a submission finds a dataset's scenes itself, and calls them what it likes.
    """
    own = _labels(_read_rows(submission)[0])
    labels = _labels(_read_rows(reference)[0])
    clustered = {dataset for dataset, _ in own.keys() - labels.keys() if dataset}
    return {
        label: submission / dataset
        for (dataset, _), label in labels.items()
        if dataset in clustered
    }


def _labels(rows: list[_Row]) -> dict[tuple[str, str], str]:
    """What each scene is called in a path: its name, after its dataset's if another shares it."""
    keys = dict.fromkeys(row.scene_key for row in rows if row.scene != _NO_SCENE)
    uses = Counter(scene for _, scene in keys)
    labels: dict[tuple[str, str], str] = {}
    for dataset, scene in keys:
        if not scene:
            labels[dataset, scene] = dataset
        elif uses[scene] == 1:
            labels[dataset, scene] = scene
        else:
            labels[dataset, scene] = f"{dataset}_{scene}"
    return labels


def _only_scene(file: Path, rows: list[_Row]) -> list[_Row]:
    """The rows of a file that must hold one scene, without the outliers beside it."""
    labels = list(_labels(rows).values())
    if len(labels) > 1:
        raise InputError(
            f"{file}: holds {len(labels):,} scenes, each in its own frame ({a_few(labels, 8)}). "
            f"Name a scene or a dataset, as in {file / shorten(labels[0])}"
        )
    return [row for row in rows if row.scene != _NO_SCENE] or rows


def _chosen(file: Path, label: str, rows: list[_Row]) -> list[_Row]:
    """The rows of the scene that has this label, or else those of the dataset."""
    labels = _labels(rows)
    chosen = [row for row in rows if labels.get(row.scene_key) == label]
    chosen = chosen or [row for row in rows if row.dataset == label and row.scene_key in labels]
    if not chosen:
        known = a_few(list(labels.values()), 8) or "none"
        raise InputError(f"{file}: holds no scene or dataset {shorten(label)!r}, but {known}")
    return chosen


def _sub_models(rows: list[_Row]) -> Ints | None:
    """Each row's scene, ranked by size from 0, or None if there is only one.

    A dataset's scenes are like the parts of a split reconstruction.
    """
    sizes = Counter(row.scene_key for row in rows if row.is_posed)
    if len(sizes) < 2:
        return None
    ranks = {key: rank for rank, (key, _) in enumerate(sizes.most_common())}
    return np.array([ranks.get(row.scene_key, 0) for row in rows])


def _read_rows(file: Path) -> tuple[list[_Row], list[Finding]]:
    lines = files.list_lines(file)
    separator, titles = _header(file, lines)
    rows = []
    faults = []
    for number, line in lines:
        if header := lookalikes.challenge_header(line):  # Files were joined.
            separator, titles = header
        elif cells.is_content(line):
            try:
                rows.append(_row(number, titles, cells.split(line, separator)))
            except ValueError as error:
                faults.append(Finding(Code.UNREADABLE, str(error), str(file), (number,)))
        limits.require_within(file, len(rows) + len(faults), "lines")
    return rows, faults


def _header(file: Path, lines: Iterator[tuple[int, str]]) -> tuple[str, list[str]]:
    """The separator and the titles. The lines up to the header are used up."""
    for number, line in lines:
        if header := lookalikes.challenge_header(line):
            if set(_NAME_TITLES).isdisjoint(header[1]):
                raise line_error(file, number, f"no column names the image. Write `{_HEADER}`")
            return header
        if lookalikes.is_matching_challenge([line]):
            break
    raise InputError(
        f"{file}: these are rows of the Image Matching Challenge's CSV without its header. "
        f"Name the columns in the first line, as in `{_HEADER}`"
    )


def _row(number: int, titles: list[str], found: list[str]) -> _Row:
    """The row that these cells make. A `ValueError` says why they make none."""
    if any(found[len(titles) :]):
        raise ValueError("has more cells than the header. Quote a cell that holds the separator")
    cell = dict(zip(titles, found, strict=False))
    name = next((cell[title] for title in _NAME_TITLES if title in cell), "")
    if fault := cells.name_fault(name):
        raise ValueError(fault)
    return _Row(
        line=number,
        dataset=cell.get("dataset", ""),
        scene=cell.get("scene", ""),
        name=name,
        rotation=_vector(cell.get("rotationmatrix"), 9, "rotation_matrix"),
        translation=_vector(cell.get("translationvector"), 3, "translation_vector"),
    )


def _vector(cell: str | None, count: int, title: str) -> list[float]:
    """The `count` numbers in a cell. An empty cell or a single `nan` gives NaN for all."""
    if cell is None:
        raise ValueError(f"has no cell for `{title}`")
    bare = re.sub(r"[\[\]]", " ", cell).strip("; \t")
    parts = bare.split(";") if ";" in bare else re.split(r",?\s+", bare)
    values = cells.numbers([part.strip() for part in parts]) or []
    if len(values) == 1 and math.isnan(values[0]):
        return values * count
    if len(values) != count:
        raise ValueError(f"`{title}` must be {count} numbers joined by `;`, not {shorten(cell)!r}")
    return values
