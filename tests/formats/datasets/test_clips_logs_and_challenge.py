"""RealEstate10K's clips, .log trajectories and the Image Matching Challenge's CSV, simulated."""

import csv
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from posebench_cli import InputError, evaluate
from posebench_cli.findings import Code
from posebench_cli.formats.datasets import matching_challenge
from posebench_cli.formats.inputs import files_behind, read_poses
from tests import support
from tests.formats.damage import damaged, result_or_one_error

TRUTH = support.random_poses(np.random.default_rng(0), 6, "{}.png")
MATRICES = [pose.matrix() for pose in TRUTH.values()]
COLUMNS = ["dataset", "scene", "image", "rotation_matrix", "translation_vector"]


def joined(values, separator=" "):
    return separator.join(map(repr, np.ravel(values).tolist()))


def clip(first_line="https://example.org/clip\n"):
    rows = (f"{33367 * i} 0.5 0.9 0.5 0.5 0 0 {joined(m)}\n" for i, m in enumerate(MATRICES))
    return first_line + "".join(rows)


def log(numbers=lambda i: f"{i} {i} {i + 1}"):
    squares = [np.linalg.inv(np.vstack([matrix, [0, 0, 0, 1]])) for matrix in MATRICES]
    return "".join(
        "\n".join([numbers(i), *map(joined, square), ""]) for i, square in enumerate(squares)
    )


def challenge(columns=COLUMNS, scenes="aaaaaa", separator=",", within=";"):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    writer.writerow(columns)
    for name, matrix, scene in zip(TRUTH, MATRICES, scenes, strict=True):
        cell = {
            "dataset": "d",
            "scene": scene,
            "image_id": f"d_{name}_public" if "image" in columns else name,
            "rotation_matrix": joined(matrix[:, :3], within),
            "translation_vector": joined(matrix[:, 3], within),
            "calibration_matrix": joined(np.eye(3), within),
        }
        writer.writerow([cell.get(column.lower(), name) for column in columns])
    return stream.getvalue()


FILES = {
    "clip": clip(),
    "clip without its address": clip(""),
    "clip from a spreadsheet": clip().replace(" ", ";").replace(".", ","),
    "log": log(),
    "log with tabs": "Poses\n\n" + log(lambda i: f"{i} {i} 0").replace(" ", "\t"),
    "2022": challenge(["image_id", *COLUMNS[3:]], within=" "),
    "2023": challenge(["image_path", "dataset", "scene", *COLUMNS[3:]]),
    "2024": challenge(["image_name", *COLUMNS[3:], "calibration_matrix", "dataset", "scene"]),
    "2025": challenge(["image_id", *COLUMNS]),
    "reversed": challenge([column.upper() for column in COLUMNS[::-1]], separator="\t"),
    "spreadsheet": "Results;;\n;;\n" + challenge(separator=";") + ";;;;\n",
    "split at semicolons": challenge().replace("vector", "vector" + ";" * 10),
}


def read(tmp_path, text):
    (tmp_path / "input").write_text(text)
    return read_poses(tmp_path / "input")


@pytest.mark.parametrize("form", ["plain", "utf-16", "gz", "zip"])
@pytest.mark.parametrize("kind", FILES)
def test_every_form_gives_the_poses_and_a_note(kind, form, tmp_path):
    path = tmp_path / f"input.{form}"
    content = (
        FILES[kind].replace("\n", "\r\n").encode("utf-16" if form == "utf-16" else "utf-8-sig")
    )
    path.write_bytes(gzip.compress(content) if form == "gz" else content)
    if form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("poses", content)
    poses = read_poses(path)
    assert_allclose(poses.cam_from_world.matrices, MATRICES, atol=1e-9)
    assert [warning.code for warning in poses.warnings] == [Code.LAYOUT]
    assert not poses.faults
    if kind.startswith("clip"):
        assert_allclose(poses.times_s, 0.033367 * np.arange(6))
    elif not kind.startswith("log"):
        assert poses.names == list(TRUTH)


@pytest.mark.parametrize("text", [*FILES.values(), challenge().partition("\n")[2]], ids=len)
def test_none_is_half_read_from_a_pipe(text, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    with pytest.raises(InputError, match="not from a pipe"):
        read_poses(Path("-"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (clip() + clip(), "line 8: a second clip"),
        (clip("") + clip(""), "line 7: time runs backwards"),
        (log().rsplit("\n", 2)[0], "line 26: .* cut"),
        (log().replace("2 2 3\n", ""), "line 11: expected the three"),
        (log(lambda i: f"0 {i + 1} 60"), "pairs of fragments"),
        (challenge().partition("\n")[2], "without its header"),
        (challenge(scenes="aaabbb"), r"2 scenes, each in its own frame .*input.a$"),
    ],
    ids=lambda text: text[:12],
)
def test_refusals_name_the_cause(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("text", [clip() + "9e9 0.5 0.9\n", challenge() + "d,a,x.png,1;0,0;0;0\n"])
def test_a_short_row_is_a_fault(text, tmp_path):
    assert [fault.lines for fault in read(tmp_path, text).faults] == [(8,)]


@pytest.mark.parametrize(
    "text",
    [
        log() + "6 -1 0\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n",
        challenge() + f"d,a,x.png,{';'.join(['nan'] * 9)},nan;nan;nan\n",
        challenge() + "d,a,x.png,,\nd,outliers,y.png,nan,nan\n",
    ],
    ids=len,
)
def test_failures(text, tmp_path):
    assert read(tmp_path, text).cam_from_world.valid.tolist() == [True] * 6 + [False]


def test_a_clip_that_starts_with_many_failures_is_recognised(tmp_path):
    lost = "".join(f"{stamp} 0.5 0.9 0.5 0.5 0 0{' nan' * 12}\n" for stamp in range(-40, 0))
    assert_allclose(read(tmp_path, lost + clip("")).cam_from_world.matrices[40:], MATRICES)


def test_a_log_that_skips_frames_is_matched_by_index(tmp_path):
    assert read(tmp_path, log(lambda i: f"{2 * i} {2 * i} 0")).names[:3] == ["0", "2", "4"]
    assert not read(tmp_path, log()).named


def test_a_scene_or_a_dataset_is_named_in_the_path(tmp_path):
    path = tmp_path / "all.csv"
    path.write_text(challenge(scenes="aabbbb"))
    assert read_poses(path / "a").names == list(TRUTH)[:2]
    assert read_poses(path / "d").sub_models.tolist() == [1, 1, 0, 0, 0, 0]
    assert files_behind(path / "a") == [path]
    assert matching_challenge.scene_paths(path) == [path / "a", path / "b"]
    assert_allclose(evaluate(path / "b", TRUTH).images["position_error"], [0] * 4, atol=1e-9)
    with pytest.raises(InputError, match="no scene or dataset 'c', but a, b"):
        read_poses(path / "c")


@given(data=st.data(), kind=st.sampled_from(["clip", "log", "2025"]))
def test_damage_gives_a_result_or_one_error(data, kind, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "damaged_benchmark_file"
    path.write_bytes(data.draw(damaged(FILES[kind].encode())))
    result_or_one_error(lambda: read_poses(path), path)


@pytest.mark.parametrize("padded_lines", [1, 7])
def test_spaces_may_follow_the_challenges_commas(padded_lines, tmp_path):
    lines = challenge().splitlines(keepends=True)
    lines[:padded_lines] = [line.replace(",", ", ") for line in lines[:padded_lines]]
    (tmp_path / "a.csv").write_text("".join(lines))
    poses = matching_challenge.read(tmp_path / "a.csv")
    assert (poses.names, poses.faults) == (list(TRUTH), [])
    np.testing.assert_allclose(poses.cam_from_world.matrices, np.array(MATRICES)[:, :3], atol=1e-8)


@pytest.mark.parametrize(("count", "is_valid"), [(1, True), (2, False)])
def test_identities_that_a_scene_repeats_are_failures(count, is_valid, tmp_path):
    rows = (f"d,a,x{row}.png,{joined(np.eye(3), ';')},0.0;0.0;0.0\n" for row in range(count))
    poses = read(tmp_path, challenge() + "".join(rows))
    assert poses.cam_from_world.valid.tolist() == [True] * 6 + [is_valid] * count


def test_each_scene_takes_the_cluster_that_has_most_of_its_images(tmp_path):
    (tmp_path / "truth.csv").write_text(challenge(scenes="aabbbb"))
    (tmp_path / "run.csv").write_text(challenge(scenes="xxyyyx"))
    result = evaluate(tmp_path / "truth.csv/{scene}", tmp_path / "run.csv/{scene}")
    assert (result.images["position_error"] < 1e-9).tolist() == [True] * 5 + [False]
    assert evaluate(tmp_path / "truth.csv/a", tmp_path / "run.csv/d").counts["missing"] == 0
