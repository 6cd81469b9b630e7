"""A scene of Cambridge Landmarks as it is downloaded: two lists of poses, and an NVM model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Ints
from posebench_cli.findings import Code, Finding, InputError, counted
from posebench_cli.formats.colmap import model as colmap
from posebench_cli.formats.lists import pose_list
from posebench_cli.formats.models import nvm
from posebench_cli.geometry.poses import Poses, spread
from posebench_cli.names import without_extension
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.structure import LazyStructure, Structure

_TEST = "dataset_test.txt"
_TRAIN = "dataset_train.txt"
_MODEL = "reconstruction.nvm"
_PHOTO_SIZE = (1920, 1080)
# Both are far above the lists' rounding, and far below any change of frame.
_SAME_FRAME_RAD = 1e-3
_SAME_FRAME_SHARE = 1e-2


def recognises(folder: Path, head: bytes) -> bool:
    """Someone who has put a COLMAP model into the folder means that model."""
    return (folder / _TEST).is_file() and not colmap.holds_model(folder)


def input_files(folder: Path) -> list[Path]:
    return [folder / name for name in (_TEST, _TRAIN, _MODEL)]


def read(folder: Path) -> PoseSet:
    lists = [pose_list.read(folder / name) for name in (_TEST, _TRAIN) if (folder / name).exists()]
    poses = _joined(folder, lists)
    if not (folder / _MODEL).exists():
        return replace(poses, points=LazyStructure(Structure.empty, f"there is no {_MODEL}"))
    tracks = replace(nvm.read_tracks(folder / _MODEL), size=_PHOTO_SIZE)
    # The model names the photos as .jpg, and the lists as .png.
    image_of_stem = {_stem(name): image for image, name in enumerate(tracks.poses.names)}
    images = np.array([image_of_stem.get(_stem(name), -1) for name in poses.names], int)
    if not _share_frame(poses.cam_from_world, tracks.poses.cam_from_world, images):
        why = f"{_MODEL} does not have the lists' images and poses, so its points are not used"
        warnings = [*poses.warnings, Finding(Code.OTHER_FRAME, why, str(folder))]
        return replace(poses, points=LazyStructure(Structure.empty, why), warnings=warnings)
    absent = np.flatnonzero(images[: len(lists[0].names)] < 0)
    message = f"no pixel errors for {counted(len(absent), 'test image')} that {_MODEL} lacks"
    warnings = [*poses.warnings, *poses.finding(Code.NO_CAMERAS, message, absent)]
    return tracks.attach(replace(poses, warnings=warnings), images)


def _joined(folder: Path, lists: list[PoseSet]) -> PoseSet:
    """One set of poses from the lists. The test list comes first, and gives the queries."""
    test = lists[0]
    if any((other.layout, other.convention) != (test.layout, test.convention) for other in lists):
        raise InputError(f"{folder}: {_TEST} and {_TRAIN} differ in their title or their columns")
    joined = PoseSet(
        source=str(folder),
        names=[name for listed in lists for name in listed.names],
        numbers=np.concatenate([listed.numbers for listed in lists]),
        layout=test.layout,
        declared=test.declared,
        presumed=test.presumed,
        unclear=test.unclear,
        warnings=[warning for listed in lists for warning in listed.warnings],
        faults=[fault for listed in lists for fault in listed.faults],
    )
    queries = QueryList("test", test.source, test.names, test.lines)
    return replace(joined.without_repeats(), query_lists=[queries])


def _stem(name: str) -> str:
    return without_extension(name.replace("\\", "/"))


def _share_frame(listed: Poses, model: Poses, images: Ints) -> bool:
    """Whether the lists and the model agree. Row i of `listed` is the model's `images[i]`.

    Medians decide, since the dataset's lists hold a few absurd poses.
    """
    common = (images >= 0) & listed.valid & model.valid[images]
    if not common.any():
        return False
    listed = listed[common]
    model = model[images[common]]
    moved, turned_rad = np.median(listed.apart_from(model), axis=1)
    # The scene is in metres, so the added 1 only matters where the cameras hardly spread.
    allowed = _SAME_FRAME_SHARE * (1 + spread(listed.centres))
    return bool(turned_rad <= _SAME_FRAME_RAD and moved <= allowed)
