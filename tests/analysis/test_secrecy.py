import json
import os
import shutil
from pathlib import Path

import pytest

from tests.scoring.load.test_scenes import put_track
from tests.support import document, posebench

SECRET = "--summary-only --json out.json --summary-csv out.csv --report out.html"


@pytest.fixture(autouse=True)
def vault(sample):
    """The reference, at a path that must not show."""
    Path("vault").mkdir()
    return Path(shutil.move("ref", "vault/ref")).resolve()


def everything(command):
    done = posebench(f"{command} {SECRET}")
    return done.exit_code, done.output + "".join(path.read_text() for path in Path().glob("out.*"))


def test_only_rounded_accuracies_are_published(vault):
    command = f"eval {vault} rough.txt --thresholds 33 --pose-thresholds 0.7/3"
    secret, full = document(f"{command} --summary-only"), document(command)
    accuracies = [row for row in full["summary"] if row["metric"] in ("reproj@33", "pose@0.7/3")]
    for row, exact in zip(secret["summary"], accuracies, strict=True):
        assert [row[key] for key in ("value", "low", "high")] == [
            round(exact[key], 1) for key in ("value", "low", "high")
        ]
    assert "images" not in secret


@pytest.mark.parametrize("command", ["eval {} {}", "compare {} rival.txt {}"])
def test_an_error_that_crosses_no_threshold_changes_no_output(command, vault):
    """Any figure that moved with a single pose would let uploads home in on it."""
    lines, found = Path("rough.txt").read_text().splitlines(), set()
    for distance in (1000, 1234.5):
        far = [" ".join([*line.split()[:5], f"{distance} 0 0"]) for line in lines[:46]]
        Path("upload.txt").write_text("\n".join(far + lines[46:]))
        found.add(everything(command.format(vault, "upload.txt") + " --by-depth"))
    assert len(found) == 1


@pytest.mark.parametrize(
    ("upload", "options", "status"),
    [
        ("incomplete.txt", "", 0),
        ("own_frame.txt", "--align sim3 --uncertainty --resamples 20 --by-depth", 0),
        ("own_frame.txt", "--map {0} --points visible --queries {0}/queries/day.txt", 0),
        ("strangers.txt", "", 2),
        ("ambiguous.txt", "", 2),
        ("absent.txt", "", 2),
        ("rough.txt", "--queries {0}/absent.txt", 2),
        ("rough.txt", "--queries {0}/wrong.txt", 2),
        ("rough.txt", "--depth {0}/depth", 2),
        ("rough.txt", "--depth {0}/queries", 2),
    ],
)
def test_nothing_shows_a_name_of_the_reference_or_a_path(upload, options, status, vault):
    Path("strangers.txt").write_text("x.png 1 0 0 0 0 0 0")
    Path("ambiguous.txt").write_text("001 1 0 0 0 0 0 0")
    (vault / "wrong.txt").write_text("day/001.jpg\ndusk/001.jpg")
    found, text = everything(f"eval {vault} {Path(upload).resolve()} {options.format(vault)}")
    assert found == status
    assert [
        word
        for word in ("vault", str(Path.cwd()), ".jpg", "day/", "median", "auc@")
        if word in text
    ] == []
    assert status or "fits" not in json.loads(Path("out.json").read_text())


def test_files_of_one_name_are_not_labelled_by_their_paths(vault):
    shutil.copy("rough.txt", "vault/rival.txt")
    assert (
        "vault"
        not in everything(f"compare {vault} {Path('rival.txt').resolve()} vault/rival.txt")[1]
    )


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_the_reference_is_no_submission(link, vault):
    Path("upload").mkdir()
    for path in vault.glob("*.*"):
        link(path, Path("upload", path.name))
    Path("alias").symlink_to(vault)
    for upload in ("upload", "alias", vault):
        status, text = everything(f"eval {vault} {upload}")
        assert (status, "links to, a file of the reference" in text, "vault" in text) == (
            2,
            True,
            False,
        )
    shutil.copy("rough.txt", vault / "beside.txt")
    assert everything(f"eval {vault} {vault}/beside.txt")[0] == 0


@pytest.mark.parametrize(
    "option",
    [
        "--only-submitted",
        "--csv a.csv",
        "--plot a.png",
        "--align sim3 --output a.txt",
        "--metrics auc@100",
        "--metrics ate_rmse",
        "--pairs colmap --metrics pair_auc@10 --pair-thresholds 10",
    ],
)
def test_what_would_tell_more_is_refused(option, vault):
    status, text = everything(f"eval {vault} rough.txt {option}")
    assert (status, "--summary-only" in text) == (2, True)


@pytest.mark.parametrize(("protocol", "auc"), [("vggt", ["pair_auc@5"]), ("colmap", [])])
def test_the_counts_of_a_reconstruction_are_published(protocol, auc, vault):
    command = f"eval {vault} incomplete.txt --pairs {protocol} --pair-thresholds 5"
    secret, full = (
        {row["metric"]: row["value"] for row in document(each)["summary"] if row["group"] == "all"}
        for each in (f"{command} --summary-only", command)
    )
    counts = ["coverage", *auc, "rra@5", "rta@5", "registered"]
    assert [name for name in secret if not name.startswith(("reproj@", "pose@"))] == counts
    assert secret == {name: round(full[name], 1) for name in secret}


TRACKS = "vault/{scene}.txt A=A/{scene}/*.txt B=B/{scene}/*.txt"


def put_tracks(offset_m=0.01):
    for scene in ("hall", "yard"):
        put_track(f"vault/{scene}.txt")
        for run in ("A/{}/x1.txt", "A/{}/x2.txt", "B/{}/x1.txt"):
            put_track(run.format(scene), offset_m)
    put_track("A/yard/x2.txt", offset_m, count=10)


@pytest.mark.parametrize(
    "options", ["", "--wide --over-runs median", "--align sim3 --no-intervals"]
)
def test_a_trajectorys_errors_scale_and_stamps_stay_secret(options):
    found = set()
    for offset_m in (0.00123, 0.00456):
        put_tracks(offset_m)
        found.add(everything(f"compare {TRACKS} {options}"))
    ((status, text),) = found
    assert status == 0
    assert "A (scene yard, run 2): is lost: it covers 10.0 %" in text
    assert "yard,coverage," in text
    secrets = ("ate_rmse", "rpe_", "ATE of", "fitted scale", "5000.", "x2.txt", "vault")
    assert [word for word in secrets if word in text] == []


def test_a_secret_metric_ranks_nothing():
    put_tracks()
    assert everything(f"compare {TRACKS} --rank-by ate_rmse")[0] == 2
    ranked = document(f"compare {TRACKS} --rank-by coverage --summary-only")["methods"]
    assert [method["method"] for method in ranked] == ["B", "A"]


@pytest.mark.parametrize(
    ("path", "content", "start"),
    [
        ("A/hall/x2.txt", "1 2 3 4 0 0 0 1\n2 oops\n", "A (scene hall, run 2), line 2"),
        (
            "B/yard/x1.txt",
            "".join(f"{i}.5 {i} 0 0 0 0 0 1\n" for i in range(50)),
            "B (scene yard):",
        ),
        ("vault/yard.txt", "1 2 3 4 0 0 0 1\n2 oops\n", "the reference (scene yard) or"),
    ],
    ids=["unreadable", "another clock", "reference"],
)
def test_an_error_names_the_label_and_the_scene(path, content, start):
    put_tracks()
    Path(path).write_text(content)
    # The output's folder is hidden, and has the name of a label.
    done = posebench(f"compare {TRACKS} --summary-only --json A/out.json")
    assert done.exit_code == 2
    assert f": {start}" in done.stderr
    assert [word for word in (".txt", "vault", "5000") if word in done.stderr] == []


def test_globs_of_one_name_are_not_labelled_by_their_paths():
    put_tracks()
    status, text = everything("compare vault/hall.txt A/hall/x*.txt B/hall/x*.txt")
    assert (status, "hall" in text) == (0, False)
