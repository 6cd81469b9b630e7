"""The files in `exports` were written by 0.1.0 and 0.2.0, from the simulated sample data."""

import copy
import gzip
import io
import json
import random
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from posebench_cli import InputError, Settings, compare, evaluate, read_result
from posebench_cli.cli.job import Job
from tests.support import SAMPLE, posebench, shifted

EXPORTS = Path(__file__).parent / "exports"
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


@pytest.fixture
def inputs(sample):
    """The sample data, with a method that mostly fails, a lost run and two scenes."""
    lines = Path("precise.txt").read_text().splitlines(keepends=True)
    Path("few.txt").write_text("".join(lines[:8]))
    run = Path("drive/run1.txt").read_text().splitlines(keepends=True)
    Path("short.txt").write_text("".join(run[:20]))
    for scene in ("chess", "fire"):
        Path(scene).mkdir()
        for name, source in {"poses": "precise", "a": "rival", "b": "rough"}.items():
            Path(scene, f"{name}.txt").write_text(Path(f"{source}.txt").read_text())


@pytest.mark.parametrize("command", COMMANDS)
def test_an_export_reads_back_as_what_was_scored(command, inputs, monkeypatch):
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
    assert brief.table("latex", wide=True) == posebench(f"{command} --format latex --wide").stdout


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_an_old_evaluation(version):
    result = read_result(EXPORTS / f"eval-{version}.json")
    assert list(result.methods) == [f"eval-{version}"]
    assert result.value("pose@25cm/2deg", "night") == pytest.approx(100 / 3)
    assert result.images["max_reproj_px"].tolist()[:2] == pytest.approx([628.345392, np.inf])
    assert result.group_counts["day"] == {"queries": 4, "missing": 1, "invalid": 0}
    assert result.settings == Settings(thresholds=[10], pose_thresholds=[(0.25, 2)])
    assert result.table().endswith(f"posebench:{version}\n")
    assert "pair_auc" not in evaluate(*[SAMPLE / "rival.txt"] * 2, settings=result.settings).table()


@pytest.mark.parametrize("name", ["compare", "secret"])
@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_an_old_comparison(name, version):
    path = EXPORTS / f"{name}-{version}.json"
    result = read_result(path)
    assert list(result.methods) == ["rough", "precise"]
    assert list(result.evaluations) == ["precise", "rough"]
    assert result.value("reproj@10", "day", method="precise") == 50
    opening, _, test = json.loads(path.read_text())["verdict"].split(", ")
    assert opening in result.table(wide=True)
    assert f"not significant ({test.partition('(')[2]}" in result.table(wide=True)
    assert result.settings.summary_only == result.images.empty == (name == "secret")


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_an_old_alignment_and_its_warning(version):
    result = read_result(EXPORTS / f"align-{version}.json")
    assert "Aligned before scoring (sim3, " in result.table()
    (warning,) = result.warnings
    assert (warning.code, warning.file) == ("outliers", "own_frame.txt")


def test_a_compressed_file_and_standard_input(tmp_path, monkeypatch):
    path = EXPORTS / "compare-0.2.0.json"
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(path.read_bytes()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    for source in (tmp_path / "a.json.gz", "-"):
        pd.testing.assert_frame_equal(read_result(source).images, read_result(path).images)


@pytest.mark.parametrize(
    "command", ["check precise.txt", "align ref own_frame.txt", "uncertainty ref --no-bundle"]
)
def test_another_commands_json_is_refused(command, sample):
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
    content = (EXPORTS / "compare-0.2.0.json").read_bytes().rstrip()
    for length in range(1, len(content), 97):
        (tmp_path / "a.json").write_bytes(content[:length])
        with pytest.raises(InputError, match="cut"):
            read_result(tmp_path / "a.json", images=images)


def damaged(document, chance):
    """A copy in which one value, at any depth, is removed or replaced."""
    strays = [None, True, -1, 0, 0.5, 1e308, 10**400, "", "all", "mean", [], {}, [[1]], {"a": []}]
    document = parent = copy.deepcopy(document)
    while True:
        key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        child = parent[key]
        if not (isinstance(child, dict | list) and child and chance.random() < 0.85):
            break
        parent = child
    if chance.random() < 0.25:
        del parent[key]
    else:
        parent[key] = chance.choice(strays)
    return document


def test_a_damaged_file_is_refused_or_can_be_printed(tmp_path, count=300):
    methods = {"a": shifted([0] * 6), "b": shifted([9] * 3)}
    documents = [json.loads(path.read_text()) for path in sorted(EXPORTS.glob("*.json"))]
    documents += [json.loads(compare(methods["a"], methods).to_json())] * 3
    documents += [json.loads(evaluate(*methods.values()).to_json())] * 3
    chance = random.Random(0)
    refused = 0
    for _ in range(count):
        (tmp_path / "a.json").write_text(json.dumps(damaged(chance.choice(documents), chance)))
        try:
            result = read_result(tmp_path / "a.json")
        except InputError:
            refused += 1
            continue
        assert all([result.table(), result.table("latex", wide=True), result.to_json()])
    assert refused > count / 2


def test_a_model_has_the_digest_that_earlier_versions_gave_it():
    sample = Path(__file__).parents[2] / "sample_data"
    result = evaluate(sample / "ref", sample / "precise.txt")
    assert result.signature.startswith("ref:c9c2a247990f|")
