import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from posebench_cli import InputError, check, evaluate, read_submission
from posebench_cli.formats import files, limits, writers
from posebench_cli.formats.lists import point_list, pose_list, query_list
from posebench_cli.formats.text import list_rows
from posebench_cli.records.pose_set import PoseSet
from tests.formats.damage import damaged, fewer_examples, result_or_one_error

NAMES = ["day/a.jpg", "nuit d'été/IMG 12.png", "c 1 2.jpg"]
NUMBERS = [
    [0.5, -0.5, 0.5, 0.5, 1.25, -2.0, 3e-05],
    [1.0, 0, 0, 0, 10.5, 20, 30],
    [0.6, 0.8, 0, 0, 0, 0, -1.5],
]
ROWS = [[name, *map(str, row)] for name, row in zip(NAMES, NUMBERS, strict=True)]
HEADER = ["name", "qw", "qx", "qy", "qz", "tx", "ty", "tz"]


def joined(rows, separator=" ", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def with_commas(rows):
    return [[row[0], *(cell.replace(".", ",") for cell in row[1:])] for row in rows]


CLEAN = joined(ROWS)
SAVED = {
    "clean": CLEAN,
    "extra columns": joined([[*row, "0.3", "ok"] for row in ROWS]),
    "comments": f"# poses\n\n{CLEAN}  \n# end",
    "title": f"Results of run 7\n{CLEAN}",
    "padded title": joined([["Our results", *[""] * 7], [""] * 8, HEADER, *ROWS], ","),
    "CRLF": joined(ROWS, end="\r\n"),
    "CR": joined(ROWS, end="\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": joined(ROWS, end="\r\n").encode("utf-16"),
    "tabs": joined(ROWS, "\t"),
    "commas": joined(ROWS, ", "),
    "header": joined([HEADER, *ROWS]),
    "reordered": joined([row[::-1] for row in [[title.upper() for title in HEADER], *ROWS]], ","),
    "xyzw header": joined([[r[0], *r[5:], *r[2:5], r[1]] for r in [HEADER, *ROWS]], ","),
    "index column": joined([["", *HEADER], *([str(i), *row] for i, row in enumerate(ROWS))], ","),
    "decimal commas": joined([HEADER, *with_commas(ROWS)], ";"),
    "both decimal marks": joined([ROWS[0], *with_commas(ROWS[1:])], ";"),
    "quotes": joined([[f'"{cell}"' for cell in row] for row in ROWS], ","),
    "typeset minus": CLEAN.replace(" -", " \u2212"),
    "aligned with tabs": joined([[ROWS[0][0], "", *ROWS[0][1:]], *ROWS[1:]], "\t"),
    "tab after the name": joined([[row[0], " ".join(row[1:])] for row in ROWS], "\t"),
    "Markdown": joined([["", *row, ""] for row in [HEADER, ["---"] * 8, *ROWS]], " | "),
    "R": joined([HEADER, *([str(i), *row] for i, row in enumerate(ROWS))], ","),
    "joined": joined([HEADER, ROWS[0], HEADER, *ROWS[1:]], ","),
    "ragged": joined([[*ROWS[0], "7"], ROWS[1], [*ROWS[2], "a", "remark"]]),
    "quoted comment": '"# run 7, tuned",,,\n' + joined(ROWS, ","),
    "fenced": f"```\n{CLEAN}```\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_submission_as_people_save_it(form, file):
    submission = read_submission(file(SAVED[form]))
    assert (submission.names, submission.faults) == (NAMES, [])
    np.testing.assert_allclose(submission.cam_from_world.rows, NUMBERS, atol=1e-15)


@pytest.mark.parametrize("form", [form for form in SAVED if form != "R"])
def test_a_query_list_as_people_save_it(form, file):
    assert query_list.read(file(SAVED[form]), "").names == NAMES


@pytest.mark.parametrize("rest", ["", " SIMPLE_RADIAL 1600 1200 1199.9 800 600 -0.03"])
@pytest.mark.parametrize("names", [NAMES, ["frame 1", "1305031.175"]])
def test_a_query_list_of_names_and_intrinsics(names, rest, file):
    assert query_list.read(file("".join(f"{name}{rest}\n" for name in names)), "").names == names


def test_a_real_query_list(real):
    path = real / "nvm/aachen-queries.txt"
    assert query_list.read(path, "").names == [
        line.split()[0] for line in path.read_text().splitlines()
    ]


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize(
    "line",
    [
        "b.jpg 1 0 0 0 0 0",
        "b.jpg 1 0 0 x 0 0 0",
        "b.jpg 0.9x 1 0 0 0 0 0 0",
        "b.jpg",
        "1 0 0 0 0 0 0",
        "b 1_0 0 0 0 0 0 0",
        "day/001 failed",
        "kitchen failed",
        "day/b no inliers",
        "b.jpg;1;0;0;0;0;0;0",
    ],
)
def test_an_unreadable_line_is_never_skipped(line, place, file):
    path = file(joined([*ROWS[:place], [line], *ROWS[place:]]))
    with pytest.raises(InputError, match=f"list.txt, line {place + 1}:"):
        evaluate({"b.jpg": NUMBERS[0]}, path)


@pytest.mark.parametrize("cell", ["nan", "-inf", "", "#N/A", "-nan(ind)"])
def test_a_cell_without_a_value_makes_the_pose_invalid(cell, file):
    assert read_submission(file(f"b.jpg,1,0,0,0,{cell},0,0\n")).cam_from_world.valid.tolist() == [
        False
    ]


def test_a_name_given_twice(file):
    assert len(read_submission(file(CLEAN + CLEAN)).names) == 3
    with pytest.raises(InputError, match="lines 1, 4"):
        evaluate({"b.jpg": NUMBERS[0]}, file(f"{CLEAN}day/a.jpg 1 0 0 0 0 0 0"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no poses"),
        ("x" * 10**6, "over 20,000 characters"),
        ("\n" * 2_000_000, "over the limit of 1,200,000 lines"),
        (b"PK\x03\x04....", "zip"),
        (b"\x89PNG\0\0\0\rIHDR\x01\0", "binary"),
        ("a.jpg;1;0;0;0;1,234;0.5;0", "ambiguous"),
        ('{\n "a.jpg": [1, 0, 0, 0, 0, 0, 0]\n}', "JSON holds no poses"),
        ("# Bundle file v0.3\n1 0\n800 0 0", "It is cut"),
        ("1 7 8 9 10 11 12 13\n2 9 9 9 9 9 9 9", "Is it a list of poses"),
        (joined(with_commas(ROWS), ","), "both the separator and the decimal mark"),
        (joined([HEADER, *with_commas(ROWS)], ","), "both the separator and the decimal mark"),
        (joined([*ROWS[:2], *with_commas(ROWS[2:])], ","), "line 3: commas seem"),
        ("a.jpg,1,0,0,0,1,5,2,5,3,5", "both the separator and the decimal mark"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:16],
)
def test_mistaken_files_name_their_cause(content, cause, file):
    with pytest.raises(InputError, match=cause):
        evaluate({"b.jpg": NUMBERS[0]}, file(content))


def test_a_huge_file_is_refused_unread(file):
    with file("").open("wb") as stream:
        stream.truncate(limits.MAX_LIST_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        read_submission(stream.name)


def test_cambridge_landmarks(file):
    title = "Visual Landmark Dataset V1\nImageFile, Camera Position [X Y Z W P Q R]\n\n"
    poses = read_submission(
        file(title + "seq1/frame00001.png 1 2 3 0.7071067811865476 0 0 0.7071067811865476\n")
    ).cam_from_world
    np.testing.assert_allclose(
        poses.matrices[0], [[0, -1, 0, 2], [1, 0, 0, -1], [0, 0, 1, -3]], atol=1e-14
    )


@pytest.mark.parametrize(
    "content",
    [
        "a 1 2.5 3\nb 4 5 6",
        "Survey,,,\nZ,id,X,Y\n3,a,1,2.5\n6,b,4,5",
        "Point,Northing (m),Easting (m),Height (m)\na,2.5,1,3\nb,5,4,6",
        "a,1,2.5,3\nb,4,5,6\nTotal,5,7.5,9",
        "# id z y x\na 3 2.5 1\nb 6 5 4",
        "name vx vy vz x y z\na 0 0 0 1 2.5 3\nb 0 0 0 4 5 6",
        "a;1;2,5;3\r\n\r\nb;4;5;6;\r\n",
    ],
)
def test_a_point_list_as_people_save_it(content, file):
    points = point_list.read(file(content))
    assert (points.names, points.xyz.tolist()) == (["a", "b"], [[1, 2.5, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("p1 one 2 3", "not a number"),
        ("a 1 2 nan 1 0 0 1 0 1", "NaN"),
        ("a 1 2 3 1 2 0 1 0 1", "not positive definite"),
        ("a 1 2 3", "found 3 of 9"),
    ],
)
def test_a_bad_point_is_an_error(line, cause, file):
    with pytest.raises(InputError, match=f"line 1: .*{cause}"):
        point_list.read(file(f"{line}\nb 1 2 3 1 0 0 1 0 1\n"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,1,5,2,5,3,5", "both the separator and the decimal mark"),
        ("p1 7 1.5 2.5 3.5\np2 8 1.5 2.5 4.5", "may be x, an id or part of the name"),
        ("name,lat,lon,alt\na,1.5,2.5,3.5", "the header must name"),
        ("name gt_x gt_y gt_z est_x est_y est_z\na 1 2 3 4 5 6", "one set"),
        ("p1 failed\np2 1 2 3", "line 1"),
        ("name,x,y,z\na,1,(2.5),3\nb,4,5,(6.5)", r"line 2: '\(2.5\)' is not a number"),
    ],
)
def test_an_unclear_point_list_is_refused(content, cause, file):
    with pytest.raises(InputError, match=cause):
        point_list.read(file(content))


@pytest.mark.parametrize("header", ["", "name x y z\n"])
def test_points_whose_names_end_in_a_number(header, file):
    points = point_list.read(file(f"{header}mark 1 100,5 200,5 300,5\nmark 2 400,5 500,5 600,5"))
    assert (points.names, points.xyz[0].tolist()) == (["mark 1", "mark 2"], [100.5, 200.5, 300.5])


def test_a_header_orders_the_covariance(file):
    points = point_list.read(file("name,x,y,z,cxx,cyy,czz,cxy,cxz,cyz\na,1,2,3,4,5,6,0.1,0.2,0.3"))
    assert points.covariances.tolist() == [[[4, 0.1, 0.2], [0.1, 5, 0.3], [0.2, 0.3, 6]]]


def test_a_long_list_is_read_to_the_last_bit_whatever_stands_among_its_lines(
    file, rng, monkeypatch
):
    monkeypatch.setattr(list_rows, "_BLOCK_LINES", 1000)
    monkeypatch.setattr(files, "_CHUNK_BYTES", 999)
    numbers = np.column_stack(
        [Rotation.random(3500, rng).as_quat(), rng.normal(size=(3500, 3)) * 1e5]
    )
    lines = [f"{row}.jpg {' '.join(map(repr, pose))}" for row, pose in enumerate(numbers.tolist())]
    lines.insert(1500, "#gone.jpg 1 0 0 0 0 0 0")
    lines.insert(2500, "")
    poses = pose_list.read(file("\r\n".join(lines).encode("utf-16")))
    assert poses.numbers.tolist() == numbers.tolist()
    assert (poses.names[-1], poses.lines_of([0, 1500, 3499])) == ("3499.jpg", (1, 1502, 3502))


def test_repeated_basenames_are_told_to_write_their_folders(file):
    poses = pose_list.read(file("1.jpg 1 0 0 0 1 0 0\n1.jpg 1 0 0 0 2 0 0"))
    assert "write the folders" in poses.faults[0].message


def test_dropping_a_repeat_keeps_every_column_in_step():
    rows = np.arange(3)
    poses = PoseSet(
        source="",
        names=["a", "a", "b"],
        numbers=np.tile(NUMBERS[0], (3, 1)),
        **dict.fromkeys(["times_s", "focals_px", "sub_models", "cameras"], rows),
    ).without_repeats()
    for column in (poses.times_s, poses.focals_px, poses.sub_models, poses.cameras):
        assert list(column) == [0, 2]


NAME_PIECES = st.sampled_from([*"-a1é/,;\"' #%|.\t", ".jpg", "nan", " 2"])
AWKWARD_NAMES = st.lists(NAME_PIECES, min_size=1, max_size=9).map("".join)


@given(st.lists(AWKWARD_NAMES, min_size=1, unique=True))
def test_what_is_written_reads_back(file, names):
    written = PoseSet(source="", names=names, numbers=np.tile(NUMBERS[0], (len(names), 1)))
    again = read_submission(file(writers.write(written)))
    assert (again.names, again.numbers.tolist()) == (names, written.numbers.tolist())


@fewer_examples
@given(
    st.binary()
    | st.sampled_from(list(SAVED.values()))
    .map(lambda x: x if isinstance(x, bytes) else x.encode())
    .flatmap(damaged)
)
def test_any_bytes_give_a_result_or_one_error(file, content):
    path = file(content)
    for read in (
        lambda: evaluate(path, path),
        lambda: check(path, queries=path),
        lambda: point_list.read(path),
    ):
        result_or_one_error(read, path)
