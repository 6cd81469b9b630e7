"""Which scenes there are, and each one's input, from `{scene}` in a path or from a mapping."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from posebench_cli.benchmarks import PUBLISHED_SCENES
from posebench_cli.findings import InputError, a_few
from posebench_cli.formats import archives, files
from posebench_cli.formats.datasets import matching_challenge
from posebench_cli.formats.inputs import PosesLike, files_behind, read_poses
from posebench_cli.formats.lists.reading import Declaration
from posebench_cli.formats.pose_folders import pose_files
from posebench_cli.names import naturally_sorted
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.scoring.load import scenes_in_memory
from posebench_cli.settings import Settings

PLACEHOLDER = "{scene}"
_Source = TypeVar("_Source")


class OneFileEach(str):
    """A pattern whose paths differ in more than the scene's name, as those of a glob may."""

    paths: Mapping[str, str]
    """By scene."""


def is_pattern(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and PLACEHOLDER in str(source)


def has_scenes(source: object) -> bool:
    return is_pattern(source) or scenes_in_memory.recognises(source)


def of_upload(source: _Source, settings: Settings) -> _Source | str:
    """The pattern of the files in an archive or a folder, if the benchmark takes one a scene."""
    upload = settings.dataset.scene_upload
    if upload is None or not isinstance(source, str | os.PathLike) or is_pattern(source):
        return source
    path = Path(source)
    is_archive = path.suffix.lower() == ".zip" and files.is_file(path)
    pattern = str(path / upload.file_name)
    return pattern if (is_archive or files.is_folder(path)) and matches(pattern) else source


def with_clusters(submission: _Source, reference: object) -> _Source | str:
    """Where both are the challenge's CSV, a scene that has no namesake gets its whole dataset."""
    paths = [Path(str(each)) for each in (reference, submission) if is_pattern(each)]
    if len(paths) < 2 or not all(map(matching_challenge.names_a_scene, paths)):
        return submission
    by_dataset = matching_challenge.paths_by_dataset(*(path.parent for path in paths))
    pattern = OneFileEach(str(submission))
    pattern.paths = {scene: str(path) for scene, path in by_dataset.items()}
    return pattern if by_dataset else submission


def read(source: PosesLike, scene: str, declaration: Declaration) -> PoseSet:
    if scenes_in_memory.recognises(source):
        return scenes_in_memory.read(source, scene, declaration)
    return read_poses(fill(source, scene), declaration)


def name_of(source: object, scene: str) -> str:
    """What a message calls this scene's part of an input that has scenes."""
    if scenes_in_memory.recognises(source):
        return scenes_in_memory.paths(source).get(scene) or scenes_in_memory.source_name(scene)
    return str(fill(source, scene))


def fill(source: _Source, scene: str) -> _Source | str:
    if not is_pattern(source):
        return source
    if isinstance(source, OneFileEach) and scene in source.paths:
        return source.paths[scene]
    plain = str(source).replace(PLACEHOLDER, scene)
    # 12-Scenes keeps `apt1_kitchen` in `apt1/kitchen`.
    room = str(source).replace(PLACEHOLDER, scene.replace("_", "/", 1))
    return room if pose_files.is_room(Path(room)) and not os.path.lexists(plain) else plain


def find(reference: object, submissions: Sequence[object], settings: Settings) -> list[str]:
    """The scenes' names, or one empty name if there are no scenes. `reference` may be None."""
    leading = submissions[0] if reference is None else reference
    _require_alike(leading, submissions)
    if not has_scenes(leading):
        if settings.scenes:
            raise InputError(f"--scenes needs {PLACEHOLDER} in the paths")
        return [""]
    if scenes_in_memory.recognises(leading):
        found = scenes_in_memory.names(leading)
    else:
        found = _on_disk(str(leading), submissions)
    published = [scene for scene in settings.dataset.scenes if exists(leading, scene)]
    # A folder that only holds the rooms of one building is no scene of its own.
    buildings = {scene.partition("_")[0] for scene in published} if is_pattern(leading) else set()
    others = [scene for scene in found if scene not in {*published, *buildings}]
    if not (published or others):
        raise InputError(f"{leading}: no file or folder fits this pattern")
    scenes = chosen([*published, *others], settings)
    for submission in submissions:
        _require_a_scene(submission, scenes)
    return scenes


def _require_alike(reference: object, submissions: Sequence[object]) -> None:
    """Either all inputs have scenes, or none has."""
    for submission in submissions:
        if has_scenes(submission) == has_scenes(reference):
            continue
        if all(isinstance(each, str | os.PathLike) for each in (reference, submission)):
            raise InputError(
                f"{PLACEHOLDER} must be in the reference's path and in every submission's"
            )
        if has_scenes(reference):
            raise InputError(
                "the reference has scenes, so each submission must be a mapping from scenes to "
                f"poses, or a path with {PLACEHOLDER}"
            )
        raise InputError(
            "a submission is a mapping from scenes to poses, so the reference must be one too, "
            f"or a path with {PLACEHOLDER}"
        )


def _require_a_scene(submission: object, scenes: Sequence[str]) -> None:
    if scenes_in_memory.recognises(submission):
        own = scenes_in_memory.names(submission)
        if set(own).isdisjoint(scenes):
            raise InputError(
                f"a submission has none of the scenes {a_few(scenes, 12)}; it has {a_few(own, 12)}"
            )
    elif not any(exists(submission, scene) for scene in scenes):
        raise InputError(f"{submission}: exists for no scene; tried {fill(submission, scenes[0])}")


def _on_disk(pattern: str, submissions: Sequence[object]) -> list[str]:
    """The scenes of a reference's pattern, without what merely fits it too."""
    fitting = matches(pattern)
    # Where both lie in one folder, `{scene}.txt` also fits `chess_hloc.txt`.
    submitted = {Path(name_of(each, scene)) for each in submissions for scene in fitting}
    scenes = [scene for scene in fitting if Path(fill(pattern, scene)) not in submitted]
    return _without_extras(scenes or fitting, pattern, submissions)


def existing(source: object) -> list[str]:
    """The paths that exist, of all that a path or a pattern stands for."""
    return list(existing_by_scene(source).values())


def existing_by_scene(source: object) -> dict[str, str]:
    """A plain path has the scene with the empty name."""
    if scenes_in_memory.recognises(source):
        return scenes_in_memory.paths(source)
    path = str(source)
    if isinstance(source, OneFileEach):
        return dict(source.paths)
    if is_pattern(source):
        return {scene: fill(path, scene) for scene in matches(path)}
    return {"": path} if files.exists(Path(path)) else {}


def _without_extras(scenes: list[str], pattern: str, submissions: Sequence[object]) -> list[str]:
    """Beside a dataset's downloaded scenes, hloc keeps folders of depth maps, pairs and models.

    A folder without poses is still a scene, and so an error, if it has the name of a benchmark's
    scene or if something was submitted for it.
    """
    folders = {scene: Path(fill(pattern, scene)) for scene in scenes}
    if not any(map(_is_download, folders.values())):
        return scenes
    buildings = {scene.partition("_")[0] for scene in PUBLISHED_SCENES}
    others = [submission for submission in submissions if not _is_same(submission, pattern)]
    return [
        scene
        for scene, folder in folders.items()
        if scene in PUBLISHED_SCENES | buildings
        or any(exists(submission, scene) for submission in others)
        or _shows_poses(folder)
    ]


def _is_same(source: object, pattern: str) -> bool:
    return is_pattern(source) and str(source) == pattern


def _is_download(folder: Path) -> bool:
    return pose_files.has_split(folder) or os.path.lexists(folder / "dataset_test.txt")


def _shows_poses(folder: Path) -> bool:
    """Whether it has a file that a reader would open, or a sequence that is not unpacked."""
    return any(map(os.path.lexists, files_behind(folder))) or any(folder.glob("seq*"))


def chosen(scenes: Sequence[str], settings: Settings) -> list[str]:
    """Those that `--scenes` names, or else all."""
    by_spelling = {}
    for scene in scenes:
        title = settings.dataset.scenes.get(scene, scene)
        for spelling in (title, scene.replace("_", "/"), scene):
            by_spelling[spelling.lower()] = scene
    # A scene's exact name wins over another's that differs only in case.
    by_spelling |= {scene: scene for scene in scenes}
    found = []
    for name in settings.scenes or scenes:
        meant = by_spelling.get(name) or by_spelling.get(name.lower())
        if meant is None:
            raise InputError(
                f"--scenes: the reference has no scene {name!r}; it has {a_few(scenes, 12)}"
            )
        found.append(meant)
    return list(dict.fromkeys(found))


def exists(source: object, scene: str) -> bool:
    if scenes_in_memory.recognises(source):
        return source.get(scene) is not None
    if not is_pattern(source):
        return True
    path = Path(str(fill(source, scene)))
    if matching_challenge.names_a_scene(path):
        is_assigned = isinstance(source, OneFileEach) and scene in source.paths
        return is_assigned or path in matching_challenge.scene_paths(path.parent)
    return files.exists(path)


def matches(pattern: str) -> list[str]:
    """The names of the scenes that the pattern fits.

    Where folders fit, files that fit too are strays, such as the archives that they came in.
    """
    first, *rest = map(re.escape, str(Path(pattern)).split(PLACEHOLDER))
    regex = first + f"(?P<scene>[^{re.escape(os.sep)}]+)" + "(?P=scene)".join(rest)
    on_disk = _fitting(Path(pattern))
    paths = list(filter(files.is_folder, on_disk))
    if not paths and not pattern.endswith(("/", os.sep)):
        paths = on_disk + _packed(Path(pattern))
    scenes = set()
    for path in paths:
        if match := re.fullmatch(regex, str(path)):
            scenes.update(_rooms(path, match["scene"]))
    return naturally_sorted(scenes)


def _fitting(pattern: Path) -> list[Path]:
    wildcard = "*".join(map(glob.escape, str(pattern).split(PLACEHOLDER)))
    paths = map(Path, glob.glob(wildcard))  # noqa: PTH207  It leaves out hidden files.
    return [path for path in paths if path.name != "__MACOSX"]


def _packed(pattern: Path) -> list[Path]:
    """Every member of the zip archives, or scene of the CSV, that the pattern leads into."""
    if matching_challenge.names_a_scene(pattern):
        return matching_challenge.scene_paths(pattern.parent)
    places = [place for place in pattern.parents if place.suffix.lower() == ".zip"]
    found = [path for place in places for path in _fitting(place) if files.is_file(path)]
    return [member for archive in found for member in archives.members(archive)]


def _rooms(path: Path, scene: str) -> list[str]:
    """12-Scenes keeps the scene that result files call `apt1_kitchen` in `apt1/kitchen`."""
    rooms = sorted(filter(pose_files.is_room, path.glob("*/"))) if path.name == scene else []
    return [f"{scene}_{room.name}" for room in rooms] or [scene]
