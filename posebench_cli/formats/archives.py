"""Files inside `.zip` and `.gz` archives. `results.zip/chess.txt` is the path of a member.

Archives are told by their suffix, since a binary model may start with any bytes.
"""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from posebench_cli.findings import InputError, a_few
from posebench_cli.formats import limits

_BLOCK_BYTES = 2**20
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_NOTES = {"readme", "license", "licence"}


def holding(path: Path) -> Path | None:
    """The archive that this path is, or leads into."""
    places = [path] if path.suffix.lower() == ".gz" else []
    if ".zip" in str(path).lower():  # Listing the parents takes longer than reading a small file.
        places += [place for place in (path, *path.parents) if place.suffix.lower() == ".zip"]
    return next(filter(os.path.isfile, places), None)


def members(archive: Path) -> list[Path]:
    """Every path that names a file in this zip archive."""
    with _reading(archive), _zip(archive) as opened:
        return [archive / name for name in _with_short_names(_files(archive, opened))]


def members_under(folder: Path) -> list[Path]:
    """Each file under a zip archive or one of its folders, once. Any other path has none."""
    archive = holding(folder)
    if archive is None or archive.suffix.lower() != ".zip":
        return []
    with _reading(archive), _zip(archive) as opened:
        found = _files(archive, opened)
    start = "".join(f"{part}/" for part in folder.relative_to(archive).parts)
    names = [name for name in found if name.startswith(start)]
    names = names or [name for name in _with_short_names(found) if name.startswith(start)]
    return [archive / name for name in names]


def read(archive: Path, path: Path, most_bytes: int) -> bytes:
    """The unpacked content, up to `most_bytes`. Its checksum is tested if it ends before."""
    content = io.BytesIO()
    with _reading(archive), _unpacking(archive, path) as stream:
        while block := stream.read(min(_BLOCK_BYTES, most_bytes - content.tell())):
            content.write(block)
    return content.getvalue()


def too_large(path: Path) -> InputError:
    size = limits.MAX_LIST_BYTES >> 20
    return InputError(f"{path}: over the limit of {size} MiB for a file in an archive. Unpack it")


@contextmanager
def _reading(archive: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{archive}: cannot be read: {error.strerror}") from None
    except (OSError, EOFError, ValueError, NotImplementedError, zlib.error, zipfile.BadZipFile):
        raise InputError(
            f"{archive}: cut, damaged or not a {archive.suffix} archive. Pack or download it again"
        ) from None


@contextmanager
def _unpacking(archive: Path, path: Path) -> Iterator[io.BufferedIOBase]:
    if archive.suffix.lower() == ".gz":
        if archive.stat().st_size > limits.MAX_LIST_BYTES:
            raise too_large(path)
        with gzip.open(archive) as stream:
            yield stream
        return
    with _zip(archive) as opened:
        member = _member(archive, path, _files(archive, opened))
        if member.flag_bits & 1:
            raise InputError(f"{path}: encrypted. Unpack it, or pack it without a password")
        # zipfile cannot bound what one block of bzip2 or LZMA unpacks to.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path}: packed by another method than deflate. Unpack it")
        if max(member.file_size, member.compress_size) > limits.MAX_LIST_BYTES:
            raise too_large(path)
        with opened.open(member) as unpacked:
            assert isinstance(unpacked, io.BufferedIOBase)
            yield unpacked


class _BoundedReader(io.BufferedReader):
    """Refuses one huge read, which is how zipfile loads an archive's index.

    zipfile then makes an object of every entry, so a huge index would fill the memory.
    """

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > limits.MAX_ZIP_INDEX_BYTES:
            raise InputError(f"{self.name}: holds too many files, or is damaged. Unpack it")
        return super().read(size)


@contextmanager
def _zip(archive: Path) -> Iterator[zipfile.ZipFile]:
    with _BoundedReader(io.FileIO(str(archive))) as stream, zipfile.ZipFile(stream) as opened:
        yield opened


def _files(archive: Path, opened: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """The members by name, without folders and without what macOS and others hide there."""
    found: dict[str, zipfile.ZipInfo] = {}
    for member in opened.infolist():
        written = member.filename.replace("\\", "/")  # As Windows PowerShell writes them.
        parts = PurePosixPath(written.lstrip("/")).parts
        hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
        if parts and not hidden and not written.endswith("/"):
            name = "/".join(parts)
            if found.setdefault(name, member) is not member:
                raise InputError(f"{archive}: holds {name!r} twice. Pack it again")
    if _WORKBOOK_PARTS & found.keys():
        raise InputError(f"{archive}: this is a workbook. Save the sheet as CSV")
    return found


def _with_short_names(found: dict[str, zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    """Add each name without its first folder, if all the members lie in one folder."""
    if len({name.partition("/")[0] for name in found}) != 1:
        return found
    return {name.split("/", 1)[-1]: member for name, member in found.items()} | found


def _member(archive: Path, path: Path, found: dict[str, zipfile.ZipInfo]) -> zipfile.ZipInfo:
    """The member that `path` names. If it names the archive itself, that must hold one file."""
    if not found:
        raise InputError(f"{archive}: holds no files")
    if path != archive:
        name = path.relative_to(archive).as_posix()
        if member := _with_short_names(found).get(name):
            return member
        raise InputError(f"{archive}: holds no file {name!r}, but {a_few(sorted(found), 8)}")
    names = sorted(name for name in found if PurePosixPath(name).stem.lower() not in _NOTES)
    if len(names) == 1:
        return found[names[0]]
    names = names or sorted(found)
    raise InputError(
        f"{archive}: holds {a_few(names, 8)}. Name one, as in {archive / names[0]}, perhaps with "
        "{scene} in its name. A dataset must be unpacked"
    )
