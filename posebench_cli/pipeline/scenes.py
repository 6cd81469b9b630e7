"""`{scene}` in paths: one run over every reference that fits."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from posebench_cli.benchmarks import PUBLISHED_SCENES
from posebench_cli.findings import InputError, a_few
from posebench_cli.formats import archives, files, matching_challenge, pose_files
from posebench_cli.formats.inputs import files_behind
from posebench_cli.records.names import naturally_sorted
from posebench_cli.settings import Settings

PLACEHOLDER = "{scene}"
_Source = TypeVar("_Source")


class OneFileEach(str):
    """A run of a glob with `{scene}`, whose paths differ in more than the scene's name."""

    paths: Mapping[str, str]
    """By scene."""


def is_pattern(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and PLACEHOLDER in str(source)


def fill(source: _Source, scene: str) -> _Source | str:
    if not is_pattern(source):
        return source
    if isinstance(source, OneFileEach) and scene in source.paths:
        return source.paths[scene]
    plain, room = (str(source).replace(PLACEHOLDER, s) for s in (scene, scene.replace("_", "/", 1)))
    return room if pose_files.is_room(Path(room)) and not os.path.lexists(plain) else plain


def find(reference: object, submissions: Sequence[object], settings: Settings) -> list[str]:
    """The scenes' names, or one empty name without a pattern. `reference` may be None."""
    leading = submissions[0] if reference is None else reference
    if any(is_pattern(submission) != is_pattern(leading) for submission in submissions):
        raise InputError(f"{PLACEHOLDER} must be in the reference's path and in every submission's")
    if not is_pattern(leading):
        if settings.scenes:
            raise InputError(f"--scenes needs {PLACEHOLDER} in the paths")
        return [""]
    scenes = matches(str(leading))
    # Where both lie in one folder, `{scene}.txt` also fits `chess_hloc.txt`.
    taken = {Path(str(fill(pattern, scene))) for pattern in submissions for scene in scenes}
    scenes = [s for s in scenes if Path(fill(str(leading), s)) not in taken] or scenes
    scenes = _without_extras(scenes, str(leading), submissions)
    titles = settings.dataset.scenes
    known = [scene for scene in titles if exists(leading, scene)]
    covered = {*known, *(scene.partition("_")[0] for scene in known)}
    scenes = [*known, *(scene for scene in scenes if scene not in covered)]
    if not scenes:
        raise InputError(f"{leading}: no file or folder fits this pattern")
    scenes = chosen(scenes, settings)
    for pattern in submissions:
        if not any(exists(pattern, scene) for scene in scenes):
            raise InputError(f"{pattern}: exists for no scene; tried {fill(pattern, scenes[0])}")
    return scenes


def existing(source: object) -> list[str]:
    """The paths that exist, of all that a path or a pattern stands for."""
    return list(existing_by_scene(source).values())


def existing_by_scene(source: object) -> dict[str, str]:
    """A plain path has the scene with the empty name."""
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
    others = [submission for submission in submissions if str(submission) != pattern]
    return [
        scene
        for scene, folder in folders.items()
        if scene in PUBLISHED_SCENES | buildings
        or any(exists(submission, scene) for submission in others)
        or _shows_poses(folder)
    ]


def _is_download(folder: Path) -> bool:
    return pose_files.has_split(folder) or os.path.lexists(folder / "dataset_test.txt")


def _shows_poses(folder: Path) -> bool:
    """Whether it has a file that a reader would open, or a sequence that is not unpacked."""
    return any(map(os.path.lexists, files_behind(folder))) or any(folder.glob("seq*"))


def chosen(scenes: Sequence[str], settings: Settings) -> list[str]:
    """Those that `--scenes` names, or else all."""
    typed = settings.scenes or scenes
    titles = settings.dataset.scenes
    spellings = {
        name.lower(): s for s in scenes for name in (titles.get(s, s), s.replace("_", "/"), s)
    }
    spellings |= {scene: scene for scene in scenes}
    found = [spellings.get(name) or spellings.get(name.lower(), "") for name in typed]
    if "" in found:
        name = typed[found.index("")]
        raise InputError(
            f"--scenes: the reference has no scene {name!r}; it has {a_few(scenes, 12)}"
        )
    return list(dict.fromkeys(found))


def exists(source: object, scene: str) -> bool:
    if not is_pattern(source):
        return True
    path = Path(str(fill(source, scene)))
    if matching_challenge.names_a_scene(path):
        return path in matching_challenge.scene_paths(path.parent)
    return files.exists(path)


def matches(pattern: str) -> list[str]:
    """Where folders fit, files that fit too are strays, such as the archives they came in."""
    first, *rest = map(re.escape, str(Path(pattern)).split(PLACEHOLDER))
    regex = first + f"(?P<scene>[^{re.escape(os.sep)}]+)" + "(?P=scene)".join(rest)
    on_disk = _fitting(Path(pattern))
    paths = list(filter(files.is_folder, on_disk))
    if not paths and not pattern.endswith(("/", os.sep)):
        paths = on_disk + _packed(Path(pattern))
    found = ((path, re.fullmatch(regex, str(path))) for path in paths)
    scenes = {scene for path, match in found if match for scene in _rooms(path, match["scene"])}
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
