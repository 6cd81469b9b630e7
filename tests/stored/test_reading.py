"""A result reads back as it was written, and any other file is refused."""

import gzip
import io
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from posebench_cli import InputError, read_result
from posebench_cli.cli.job import Job
from posebench_cli.output.tables import scores as tables
from tests.support import SAMPLE, posebench

EARLIER = Path(__file__).parent / "earlier"
DRIVE = "drive/truth.txt"
COMMANDS = [
    "eval ref incomplete.txt --by-depth",
    "eval ref own_frame.txt --align sim3 --resamples 50",
    "eval ref precise.txt --queries ref/queries/day.txt --uncertainty --method first-order",
    "eval ref precise.txt --queries ref/queries/day.txt --uncertainty --pairs vggt --resamples 20",
    "eval ref ours=precise.txt ours=incomplete.txt --summary-only --by-depth",
    "eval ref rival.txt --pairs colmap --no-intervals",
    f"eval {DRIVE} 'drive/run*.txt' --align sim3 --over-runs median --resamples 50",
    f"compare {DRIVE} a=drive/run1.txt a=short.txt b=drive/run2.txt b=drive/run3.txt",
    f"compare {DRIVE} short.txt drive/run1.txt",
    "compare ref rough.txt few.txt precise.txt",
    "compare ref few.txt precise.txt rough.txt --baseline precise --rank-by median_position_error",
    "compare ref rough.txt incomplete.txt --only-submitted",
    "compare ref rough.txt precise.txt --summary-only",
    "compare '{scene}/poses.txt' 'b={scene}/b.txt' 'a={scene}/a.txt' --benchmark 7scenes",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The sample data, with a method that mostly fails, a lost run and two scenes."""
    folder = shutil.copytree(SAMPLE, tmp_path_factory.mktemp("reading") / "data")
    lines = (folder / "precise.txt").read_text().splitlines(keepends=True)
    (folder / "few.txt").write_text("".join(lines[:8]))
    run = (folder / "drive/run1.txt").read_text().splitlines(keepends=True)
    (folder / "short.txt").write_text("".join(run[:20]))
    for scene in ("chess", "fire"):
        (folder / scene).mkdir()
        for name, source in {"poses": "precise", "a": "rival", "b": "rough"}.items():
            shutil.copy(folder / f"{source}.txt", folder / scene / f"{name}.txt")
    return folder


@pytest.mark.parametrize("command", COMMANDS)
def test_an_export_reads_back_as_what_was_scored(command, folder, monkeypatch):
    monkeypatch.chdir(folder)
    scored = []
    finish = Job.finish

    def remembering(job, result, **more):
        scored.append(result.scores)
        finish(job, result, **more)

    monkeypatch.setattr(Job, "finish", remembering)
    done = posebench(f"{command} --json result.json")
    assert done.exit_code == 0, done.stderr
    result = read_result("result.json")
    assert result.to_json() == Path("result.json").read_text()
    assert result.table() == done.stdout
    assert result.settings == scored[0].settings
    for name in ("summary", "pairs", "images"):
        found = getattr(result, name)
        expected = getattr(scored[0], name)
        assert len(found) == len(expected)
        numbers = expected.select_dtypes("number").columns if len(expected) else []
        for column in numbers:
            np.testing.assert_array_equal(found[column], expected[column], f"{name} {column}")

    brief = read_result("result.json", images=False)
    assert brief.images.empty
    assert brief.table("latex", wide=True) == tables.render(scored[0], "latex", is_wide=True)


def test_a_compressed_file_and_standard_input(tmp_path, monkeypatch):
    path = EARLIER / "compare-0.2.0.json"
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(path.read_bytes()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    for source in (tmp_path / "a.json.gz", "-"):
        pd.testing.assert_frame_equal(read_result(source).images, read_result(path).images)


@pytest.mark.parametrize(
    "command", ["check precise.txt", "align ref own_frame.txt", "uncertainty ref --no-bundle"]
)
def test_another_commands_json_is_refused(command, folder, monkeypatch):
    monkeypatch.chdir(folder)
    posebench(f"{command} --json other.json")
    with pytest.raises(InputError, match=r"other\.json: not what --json"):
        read_result("other.json")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"schema": 2}', "schema 2.*Upgrade"),
        ("[" * 100_000, "not JSON"),
        ('{"schema": NaN}', "not JSON"),
        ("", "not JSON"),
        ("[]", "not what"),
        ('{"schema": 1, "query_origin": ""}', "counts is missing"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_result(content, cause, tmp_path):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_result(tmp_path / "a.json")


@pytest.mark.parametrize("images", [True, False])
def test_a_cut_file_is_refused(images, tmp_path):
    content = (EARLIER / "compare-0.2.0.json").read_bytes().rstrip()
    for length in range(1, len(content), 97):
        (tmp_path / "a.json").write_bytes(content[:length])
        with pytest.raises(InputError, match="cut"):
            read_result(tmp_path / "a.json", images=images)
