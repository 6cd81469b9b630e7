import gzip
import io
import tarfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given

from posebench_cli import InputError, evaluate
from posebench_cli.formats import files, limits
from posebench_cli.formats.inputs import files_behind, read_poses
from posebench_cli.scoring.load import scenes
from tests.formats.damage import damaged, result_or_one_error
from tests.support import SAMPLE

LIST = b"a.jpg 1 0 0 0 1 2 3\nb.jpg 0 1 0 0 4 5 6\n"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def in_index(content, offset, patch):
    """The archive with a field of its first entry in the index replaced."""
    start = content.index(b"PK\x01\x02") + offset
    return content[:start] + patch + content[start + len(patch) :]


def tarred():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.txt"))
    return stream.getvalue()


def put(path, content):
    archive = next(place for place in [*Path(path).parents, Path(path)] if place.suffix)
    archive.write_bytes(content)
    return archive


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("r.txt.gz", gzip.compress(LIST)),
        ("r.txt.gz", gzip.compress(LIST[:20]) + gzip.compress(LIST[20:])),
        ("R.ZIP", zipped({"a.txt": LIST.decode().encode("utf-16")}, zipfile.ZIP_STORED)),
        ("r.zip", zipped({"r/": "", "r/a": LIST, "__MACOSX/r/a": "", "r/.DS_Store": ""})),
        ("r.zip", zipped({"a.txt": LIST, "README.md": "Ours"})),
        ("r.zip/b.txt", zipped({"a.txt": "", "./b.txt": LIST})),
        ("r.zip/r/b.txt", zipped({"r\\a.txt": "", "r\\b.txt": LIST})),
        ("r.zip/b.txt", zipped({"r/a.txt": "", "r/b.txt": LIST})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_packed_list_reads_as_the_plain_one(path, content):
    archive = put(path, content)
    assert read_poses(path).cam_from_world.rows.tolist() == [
        [1, 0, 0, 0, 1, 2, 3],
        [0, 1, 0, 0, 4, 5, 6],
    ]
    assert files.exists(Path(path))
    assert not files.exists(archive / "absent.txt")
    assert files_behind(Path(path)) == [archive]
    assert list(Path().iterdir()) == [archive]


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("r.zip", zipped({"a.txt": LIST, "b.txt": LIST}), r"a.txt, b.txt. Name one.*r.zip/a.txt"),
        ("r.zip/c.txt", zipped({"a.txt": LIST}), "no file 'c.txt', but a.txt"),
        ("r.zip", zipped({}), "no files"),
        ("r.zip", zipped({"a.txt": LIST, "./a.txt": ""}), "twice"),
        ("r.zip", zipped({"a.txt": LIST})[:-30], "cut"),
        ("r.zip", zipped({"a": LIST}, zipfile.ZIP_STORED).replace(b"4 5", b"5 5"), "damaged"),
        ("r.zip", in_index(zipped({"a.txt": LIST}), 8, b"\1"), "encrypted"),
        ("r.zip", in_index(zipped({"a.txt": LIST}), 24, b"\0\0\0\x7f"), "over the limit"),
        ("r.zip", in_index(zipped({"a.txt": LIST * 9}), 24, b"\x28\0\0\0"), "damaged"),
        ("r.zip", zipped({"a.txt": LIST}, zipfile.ZIP_BZIP2), "deflate"),
        ("r.zip", zipped({"a.zip": zipped({"a.txt": LIST})}), "zip archive"),
        ("r.zip", zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "workbook"),
        ("r.xlsx", zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "workbook"),
        ("r.zip", zipped({"images.bin": "\0" * 8}), "holds no images"),
        ("r.zip/cameras.bin", zipped({"cameras.bin": "\0" * 8}), "COLMAP.*whole model"),
        ("r.gz", gzip.compress(LIST)[:-4], "cut"),
        ("r.gz", LIST, "not a .gz"),
        ("r.tar.gz", tarred(), "tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_gets_one_error(path, content, cause):
    archive = put(path, content)
    with pytest.raises(InputError, match=f"^{archive}.*{cause}"):
        read_poses(path)


def test_unpacking_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LIST_BYTES", 2**20)
    put("r.gz", gzip.compress(LIST * 2**17)[:-4])  # Reading on to the end would find the cut.
    with pytest.raises(InputError, match="over the limit of 1 MiB"):
        read_poses("r.gz")


def test_an_index_of_too_many_files_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ZIP_INDEX_BYTES", 4000)
    put("r.zip", zipped({f"{index}.txt": "" for index in range(100)}))
    with pytest.raises(InputError, match="too many files"):
        read_poses("r.zip")


@pytest.mark.parametrize(
    ("path", "content"),
    [("r.zip", zipped({"é.txt": LIST})), ("r.gz", gzip.compress(LIST, mtime=0))],
    ids=["zip", "gz"],
)
def test_damage_gives_the_same_list_or_one_error(path, content):
    def read_back():
        assert files.content_of(Path(path)) in (LIST, b"")

    @given(damaged(content))
    def run(changed):
        put(path, changed)
        result_or_one_error(read_back, path)

    run()


@pytest.mark.parametrize(
    "pattern", ["all.zip/{scene}.txt", "{scene}.txt.gz", "{scene}.zip", "{scene}.zip/poses.txt"]
)
def test_scenes_in_archives(pattern):
    lists = {"fire": "precise.txt", "chess": "rough.txt"}
    lists = {scene: (SAMPLE / name).read_bytes() for scene, name in lists.items()}
    if pattern.startswith("all"):
        put("all.zip", zipped({f"all/{s}.txt": c for s, c in lists.items()} | {"all/x/y.txt": ""}))
    for scene, content in lists.items():
        put(f"{scene}.txt", content)
        put(f"{scene}.txt.gz", gzip.compress(content))
        put(f"{scene}.zip", zipped({"poses.txt": content}))
    assert scenes.matches(pattern) == ["chess", "fire"]
    assert [scenes.exists(pattern, scene) for scene in ("fire", "heads")] == [True, False]
    for scene in lists:
        put(f"{scene}.ref", (SAMPLE / "rival.txt").read_bytes())
    expected = evaluate("{scene}.ref", "{scene}.txt").summary
    assert evaluate("{scene}.ref", pattern).summary.equals(expected)
