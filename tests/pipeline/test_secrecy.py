import json
import os
import shutil
from pathlib import Path

import pytest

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
    ],
)
def test_what_would_tell_more_is_refused(option, vault):
    status, text = everything(f"eval {vault} rough.txt {option}")
    assert (status, "--summary-only" in text) == (2, True)
