"""Find a COLMAP model in a zip archive, wherever it lies there."""

from pathlib import Path

from posebench_cli.findings import InputError
from posebench_cli.formats import archives, files
from posebench_cli.formats.colmap import text

_BESIDE_IMAGES = ("cameras", "points3D")


def images_files(path: Path) -> list[Path]:
    """The images file of each model under this archive, or under this folder of an archive."""
    members = set(archives.members_under(path))
    by_folder: dict[Path, list[Path]] = {}
    for member in sorted(members):
        if is_images_file(member):
            by_folder.setdefault(member.parent, []).append(member)

    def completeness(images: Path) -> list[bool]:
        return [images.with_stem(stem) in members for stem in _BESIDE_IMAGES]

    _refuse_damaged_parts(members, set(by_folder))
    # As on disk, binary wins a tie, and part 2 comes before part 10.
    folders = sorted(by_folder, key=lambda folder: (len(folder.name), folder.name))
    return [max(by_folder[folder], key=completeness) for folder in folders]


def is_images_file(member: Path) -> bool:
    """A list of poses may be called `images.txt` too."""
    if member.name != "images.txt":
        return member.name == "images.bin"
    return files.exists(member.with_stem("cameras")) or text.recognises_images(
        files.head_of(member)
    )


def _refuse_damaged_parts(members: set[Path], folders: set[Path]) -> None:
    """Refuse a part without an images file, since its images would count as missing."""
    parents = {folder.parent for folder in folders}
    for member in sorted(members):
        part = member.parent
        is_of_part = member.stem in _BESIDE_IMAGES and part.name.isdecimal()
        if is_of_part and part.parent in parents and part not in folders:
            raise InputError(
                f"{part}: this part of the reconstruction has no images.bin or images.txt. "
                "Pack it again, or give the folder of one model"
            )
