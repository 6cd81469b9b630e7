"""From what the user gives to labelled inputs: methods with their runs, and query lists."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from posebench_cli.findings import InputError, shorten
from posebench_cli.formats.inputs import PosesLike, files_behind
from posebench_cli.formats.lists import query_list
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.scoring.load import attributes, globs, scenes, scenes_in_memory
from posebench_cli.settings import PathLike, Settings

MAX_RUNS = 100
RunsLike: TypeAlias = PosesLike | list[PosesLike]
"""One submission, a glob, or a list of one method's runs."""
QueriesLike: TypeAlias = (
    PathLike | Sequence[PathLike] | Mapping[str, PathLike | Iterable[str]] | None
)
"""Query list files, or a mapping from a group's label to a file or to image names."""


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def files_of(source: object) -> list[Path]:
    """Every file that reading an input may touch, in every scene."""
    if scenes_in_memory.recognises(source):
        paths = scenes.existing(source)
    elif scenes.is_pattern(source):
        paths = scenes.existing(source) or globs.paths(str(source))
    else:
        paths = [str(source)] if is_path(source) else []
    return [file for path in paths for file in files_behind(Path(path))]


def by_label(entries: Sequence[tuple[str, PathLike]]) -> dict[str, list[PathLike]]:
    """Paths without a label take their stem, or their whole path where stems collide."""
    if not all(is_path(path) for _, path in entries):
        raise InputError("give paths, or a mapping from labels to inputs")
    stems = [label or _stem(Path(path)) for label, path in entries]
    uses = Counter(stems)
    found: dict[str, list[PathLike]] = {}
    for stem, (label, path) in zip(stems, entries, strict=True):
        name = stem if label or uses[stem] == 1 else str(path)
        if name in found and not label:
            raise InputError(f"two files have the label {name!r}. Name each, as in LABEL=FILE")
        found.setdefault(name, []).append(path)
    return found


def one_a_label(entries: Sequence[tuple[str, PathLike]]) -> dict[str, PathLike]:
    found = by_label(entries)
    for label, paths in found.items():
        if len(paths) > 1:
            raise InputError(f"two files have the label {label!r}. Name each, as in LABEL=FILE")
    return {label: paths[0] for label, paths in found.items()}


def by_stem(given: Any) -> dict[str, PathLike]:
    """One path or several, none of which has a label."""
    paths = given if isinstance(given, Iterable) and not is_path(given) else [given]
    return one_a_label([("", path) for path in paths])


def label_of(method: RunsLike) -> str:
    """The stem of a path, as on the command line. Poses in memory have none."""
    return _stem(Path(str(method))) if is_path(method) else "submission"


def other_inputs(reference: object, queries: QueriesLike, settings: Settings) -> globs.OtherInputs:
    """What is read besides the submissions, and so is never a run that a glob finds."""
    lists = labelled_lists(queries).values()
    rest = [
        *lists,
        settings.map,
        settings.depth,
        settings.camera,
        settings.align_on,
        settings.times,
        *attributes.paths(settings),
    ]
    mapped_scenes = []
    if scenes_in_memory.recognises(reference):
        mapped_scenes = scenes_in_memory.names(reference)
        rest += scenes_in_memory.paths(reference).values()
    return globs.OtherInputs(
        reference=str(reference) if is_path(reference) else "",
        mapped_scenes=mapped_scenes,
        rest=[str(path) for path in rest if is_path(path)],
        settings=settings,
    )


def runs_of(method: RunsLike, others: globs.OtherInputs | None = None) -> list[PosesLike]:
    """Each of a method's runs, with its globs expanded."""
    given: Any = method
    is_list_of_runs = isinstance(given, list | tuple) and all(map(_is_run, given))
    entries = given if is_list_of_runs else [given]
    runs = [run for entry in entries for run in expanded(entry, others)]
    if not 1 <= len(runs) <= MAX_RUNS:
        raise InputError(f"a method takes 1 to {MAX_RUNS} runs, not {len(runs):,}")
    for path, count in Counter(os.path.realpath(run) for run in runs if is_path(run)).items():
        if count > 1:
            raise InputError(f"{path}: is given twice as a run of one method")
    return runs


def expanded(source: Any, others: globs.OtherInputs | None = None) -> list[Any]:
    """The runs that a glob fits, each with its `{scene}` still in it. Anything else is one run."""
    if not is_path(source) or not globs.has_wildcards(str(source)) or scenes.existing(source):
        return [source]
    return globs.runs(str(source), others) or [source]


def labelled_lists(queries: QueriesLike) -> dict[str, PathLike | Iterable[str]]:
    if queries is None:
        return {}
    if isinstance(queries, Mapping):
        return {str(label): entry for label, entry in queries.items()}
    return dict(by_stem(queries))


def read_list(label: str, entry: Any) -> QueryList:
    if is_path(entry):
        return query_list.read(Path(entry), label)
    names = list(entry) if isinstance(entry, Iterable) else None
    if names is None or not all(isinstance(name, str) for name in names):
        raise InputError(
            f"the queries {label!r} must be a path or names, not {shorten(repr(entry))}"
        )
    return QueryList(label, f"the queries {label!r}", list(dict.fromkeys(names)))


def _is_run(source: object) -> bool:
    """Whether it is a whole input, and not one half of a `(names, poses)` pair."""
    if is_path(source) or isinstance(source, Mapping | PoseSet):
        return True
    return isinstance(source, tuple) and len(source) == 2 and hasattr(source[1], "__array__")


def _stem(path: Path) -> str:
    """`results.txt.gz` and `results/{scene}.txt` are both `results`."""
    if str(path) == "-":
        return "stdin"
    stem = Path(path.name.removesuffix(".gz")).stem
    folders = [parent.name.removesuffix(".zip") for parent in path.parents]
    for part in (stem, *folders):
        if name := part.replace(scenes.PLACEHOLDER, "").strip("_-. *?"):
            return name
    return str(path)
