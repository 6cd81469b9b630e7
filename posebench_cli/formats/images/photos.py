"""The queries' photos, which only the report shows."""

from pathlib import Path


def file_in(folder: Path, name: str) -> Path | None:
    """The photo of this name, or None if it is absent or if the name or a link leads outside."""
    try:
        path = (folder / name.replace("\\", "/")).resolve()
        return path if path.is_relative_to(folder.resolve()) and path.is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None
