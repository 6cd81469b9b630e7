"""`{scene}` and globs, on simulated poses."""

from pathlib import Path

import numpy as np
import pytest

from posebench_cli import InputError, Settings, evaluate
from posebench_cli.scoring.load import scenes, sources
from tests import support
from tests.formats.pose_folders.test_pose_files import put, seven_scenes


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put_shifted(path, distance):
    put(Path(path), "".join(f"{i}.png 1 0 0 0 {distance} {i} {i * i}\n" for i in range(4)))


def put_track(path, offset_m=0, count=100):
    """A trajectory in TUM's format, whose positions are off by this RMS along x."""
    errors = np.random.default_rng(0).normal(size=count)
    errors *= offset_m / np.sqrt(np.mean(errors**2))
    lines = (
        f"{5000.25 + i / 10} {np.cos(i / 9) + error} {np.sin(i / 7)} {i / 50} 0 0 0 1\n"
        for i, error in enumerate(errors)
    )
    put(Path(path), "".join(lines))


def put_poses(path, poses):
    rows = {
        name: np.r_[np.roll(pose.rotation.quat, 1), pose.translation]
        for name, pose in poses.items()
    }
    put(Path(path), "".join(f"{name} {' '.join(map(str, row))}\n" for name, row in rows.items()))


@pytest.mark.parametrize("benchmark_name", [None, "7scenes"])
def test_hlocs_other_folders_are_not_scenes(rng, benchmark_name):
    root, settings = Path("7scenes"), Settings(benchmark=benchmark_name)
    for scene in ("chess", "mine"):
        put_poses(f"out/{scene}.txt", seven_scenes(rng, root / scene))
    model, _ = support.small_model(rng)
    support.saved(model, root / "7scenes_sfm_triangulated/chess/triangulated")
    put(root / "7scenes_densevlad_retrieval_top_10/chess_top10.txt", "a.png b.png\n")
    put(root / "depth/7scenes_chess/train/depth/seq01_frame-000000.pose.depth.tiff")
    result = evaluate("7scenes/{scene}", "out/{scene}.txt", settings=settings)
    assert list(result.summary["group"].unique()) == ["chess", "mine", "mean", "all"]
    assert result.value("median_position_error") < 1e-9


@pytest.mark.parametrize("sign", ["7scenes/fire/README", "7scenes/own/seq-01.zip", "out/own.txt"])
def test_a_damaged_scene_is_not_taken_for_another_folder(rng, sign):
    put_poses("out/chess.txt", seven_scenes(rng, Path("7scenes/chess")))
    Path("7scenes/own").mkdir()
    put_shifted(sign, 0)
    with pytest.raises(InputError, match=r"7scenes/(fire|own)"):
        evaluate("7scenes/{scene}", "out/{scene}.txt")


def test_one_file_a_scene_is_one_run_whatever_its_suffix():
    for scene in ("chess", "fire", "heads"):
        put_shifted(f"ref/{scene}.txt", 0)
    put_shifted("ck/chess_1200.txt", 1)
    put_shifted("ck/fire_epoch_7.txt", 2)
    result = evaluate("ref/{scene}.txt", "ck/{scene}_*.txt")
    assert result.first.run_count == 1
    found = [result.value("median_position_error", scene) for scene in ("chess", "fire", "heads")]
    assert found == [1, 2, np.inf]
    done = support.posebench("eval ref/{scene}.txt ck/{scene}_*.txt --csv ck/chess_1200.txt")
    assert done.exit_code == 2
    assert Path("ck/chess_1200.txt").read_text().startswith("0.png")


def runs(reference, pattern, *files, queries=None):
    for file in files:
        put_shifted(file, 0)
    return sources.runs_of(pattern, sources.other_inputs(reference, queries, Settings()))


@pytest.mark.parametrize(
    ("reference", "pattern", "queries", "run"),
    [
        ("./gt.txt", "*.txt", "list.txt", "run#.txt"),
        ("{scene}/gt.txt", "{scene}/*.txt", "{scene}/list.txt", "{scene}/run#.txt"),
        ("{scene}_gt.txt", "{scene}_*.txt", "{scene}_list.txt", "{scene}_run#.txt"),
        ("{scene}.txt", "{scene}_*.txt", "{scene}_list.txt", "{scene}_run#.txt"),
    ],
)
def test_a_glob_leaves_out_the_other_inputs(reference, pattern, queries, run):
    expected = [run.replace("#", number) for number in "12"]
    files = [
        path.replace("{scene}", scene)
        for path in (reference, queries, *expected)
        for scene in ("office", "apt1_bed")
    ]
    assert runs(reference, pattern, *files, queries=queries) == expected


def test_a_glob_leaves_out_the_files_of_a_model():
    files = ["ref/images.txt", "ref/cameras.txt", "ref/ours.txt"]
    assert runs("ref", "ref/*.txt", *files) == ["ref/ours.txt"]


def test_a_glob_that_fits_only_the_reference_is_refused():
    with pytest.raises(InputError, match="fits only the reference"):
        runs("gt.txt", "*.txt", "gt.txt")


def test_a_file_belongs_to_the_scene_with_the_longest_name():
    files = ["ref/office.txt", "ref/office_2.txt", "office_a.txt", "office_2_b.txt"]
    (run,) = runs("ref/{scene}.txt", "{scene}_*.txt", *files)
    assert run.paths == {"office": "office_a.txt", "office_2": "office_2_b.txt"}


@pytest.mark.parametrize(
    ("of_a", "of_b", "expected"),
    [
        ("9 10 11", "20 21", [("9", "20"), ("10", "21"), ("11", None)]),
        ("9 10 11", "10 20 21", [("9", "10"), ("10", "20"), ("11", "21")]),
        ("1 2 3", "3", [("1", None), ("2", None), ("3", "3")]),
        ("1 2", "1 3", [("1", "1"), ("2", None), (None, "3")]),
    ],
    ids=["stamped", "one stamp recurs", "one scene has few", "each lacks a seed"],
)
def test_files_are_sorted_into_runs_by_name_or_else_in_order(of_a, of_b, expected):
    files = [f"a/{name}.txt" for name in of_a.split()] + [f"b/{name}.txt" for name in of_b.split()]
    found = runs("ref/{scene}.txt", "{scene}/*.txt", "ref/a.txt", "ref/b.txt", *files)

    def stem(run, scene):
        return Path(scenes.fill(run, scene)).stem if scenes.exists(run, scene) else None

    assert [(stem(run, "a"), stem(run, "b")) for run in found] == expected


@pytest.mark.parametrize("names_of_b", [("1", "3"), ("20", "21")])
def test_a_run_that_one_scene_lacks_is_lost_in_that_cell_alone(names_of_b):
    for scene, names in {"a": ("1", "2", "3"), "b": names_of_b}.items():
        put_track(f"ref/{scene}.txt")
        for name, offset_m in zip(names, (1, 2, 6), strict=False):
            put_track(f"ours/{scene}/{name}.txt", offset_m)
    paths = "ref/{scene}.txt", "ours/{scene}/*.txt"
    result = evaluate(*paths, settings=Settings(no_intervals=True))
    rows = [support.summary_row(result, "ate_rmse", scene) for scene in "ab"]
    assert [(row["runs"], row["lost_runs"]) for row in rows] == [(3, 0), (3, 1)]
    assert [row["value"] for row in rows] == [pytest.approx(3), np.inf]

    output = support.posebench(
        f"eval {' '.join(paths)} --over-runs median --wide --no-intervals"
    ).output
    assert "2.00 (2/3)" in output
    assert "Nothing was submitted" not in output

    alone = evaluate(*paths, settings=Settings(scenes=["b"], no_intervals=True))
    assert (alone.first.run_count, alone.value("ate_rmse")) == (2, pytest.approx(1.5))


@pytest.mark.parametrize("start", ["", "{scene}_"])
def test_neither_the_library_nor_the_command_scores_the_reference_as_a_run(start):
    for scene in ("apt1_bed", "office"):
        own = start.format(scene=scene)
        for name, distance in {"gt": 0, "run1": 1, "run2": 3}.items():
            put_shifted(f"{own}{name}.txt", distance)
        put(Path(f"{own}list.txt"), "0.png\n1.png\n")
    result = evaluate(f"{start}gt.txt", f"{start}*.txt", queries=f"{start}list.txt")
    assert result.value("median_position_error") == 2
    command = f"eval {start}gt.txt {start}*.txt --queries {start}list.txt --summary-csv -"
    assert "all,median_position_error,2" in support.posebench(command).stdout


def test_an_incomplete_split_matters_only_where_it_chooses_the_queries(rng):
    truth = seven_scenes(rng, Path("chess"))
    Path("chess/seq-01/frame-000001.pose.txt").unlink()
    assert evaluate(truth, "chess").counts["missing"] == 1
    chosen = {"few": ["seq-01/frame-000000.color.png"]}
    assert evaluate("chess", truth, queries=chosen).counts["queries"] == 1
