"""A damaged or edited result gets one clear error, or else the table of its rows."""

import copy
import json
import random

import pytest

from posebench_cli import InputError, Settings, combine, compare, evaluate, read_result
from tests import drives
from tests.stored.test_earlier_versions import EARLIER
from tests.support import posebench, shifted

TRUTH = shifted([0] * 6)
METHODS = {"a": shifted([0.1, 0.2, 0.3, 0.4, 0.6, 9]), "b": shifted([0.3, 0.7, 9, 0.1])}
STRAYS = [None, True, -1, 0, 0.5, 700, 1e308, 10**400, "", "all", "mean", [], {}, [[1]], {"a": []}]


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    truth = drives.tum(folder / "truth.txt", drives.FRAMES[:12])
    run = drives.tum(folder / "run.txt", drives.FRAMES[:10], 0.3)
    results = {
        "eval": evaluate(TRUTH, METHODS["a"]),
        "compare": compare(TRUTH, METHODS),
        "secret": compare(TRUTH, METHODS, settings=Settings(summary_only=True)),
        "trajectory": evaluate(truth, run),
    }
    texts = {name: result.to_json() for name, result in results.items()}
    texts |= {path.stem: path.read_text() for path in sorted(EARLIER.glob("*.json"))}
    return {name: json.loads(text) for name, text in texts.items()}


def edited(document, path, value):
    document = parent = copy.deepcopy(document)
    *steps, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in steps:
        parent = parent[key]
    parent[last] = value
    return document


@pytest.mark.parametrize(
    ("name", "path", "value", "cause"),
    [
        ("eval", "summary.0.value", 700, "pose@0.25/2 has a number out of range"),
        ("secret", "summary.0.value", 700, "out of range"),
        ("secret", "summary.0.high", 700, "out of range"),
        ("secret", "summary.0.low", -1, "out of range"),
        ("secret", "summary.0.low", 99, "not within its bounds"),
        ("secret", "summary.0.high", 1, "not within its bounds"),
        ("secret", "summary.0.lost_runs", 2, "other runs"),
        ("secret", "pairs.0.low", 99, "wrong side"),
        ("secret", "pairs.0.p_holm", 1.5, "p_holm out of range"),
        ("secret", "methods.0.counts.missing", 7, "more faults than lines"),
        ("eval", "summary.0.value", 40, "its images do not give its pose@0.25/2"),
        ("eval", "images.5.position_error", 0.1, "its images do not give its pose@0.25/2"),
        ("eval", "images.2.position_error", 0.31, "do not give its median_position_error"),
        ("eval", "images.0.position_error", -0.1, "negative position_error"),
        ("eval", "images.0.status", "invalid", "count of invalid poses"),
        ("eval", "images.0.stray", 1, "different keys"),
        ("compare", "images.11.position_error", 0.1, "a number for a failure"),
        ("eval", "counts.queries", 7, "do not give its counts"),
        ("eval", "errors.layouts.0.shots.steps", {"values": [0], "repeats": [10**12]}, "too long"),
        ("trajectory", "coverage_percent", 100, "do not give its coverage_percent"),
        ("scenes-0.1.0", "images.0.position_error", 99, "its images do not give"),
    ],
)
def test_an_impossible_result_is_refused(name, path, value, cause, documents, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(edited(documents[name], path, value)))
    done = posebench(f"table {tmp_path}/a.json --json {tmp_path}/out.json")
    (line,) = done.stderr.splitlines()
    assert (done.exit_code, done.stdout, (tmp_path / "out.json").exists()) == (2, "", False)
    assert "a.json: a damaged result" in line
    assert cause in line


def damaged(document, chance):
    """A copy in which one value, at any depth, is removed or replaced."""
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
        parent[key] = chance.choice(STRAYS)
    return document


def assert_refused_or_sound(document, intact, path):
    """Returns whether it was refused."""
    path.write_text(json.dumps(document))
    try:
        result = read_result(path)
        table = combine([result])
    except InputError:
        return True
    assert all([result.table(), table.table("latex", wide=True), table.to_json()])
    if "images" in intact:
        known = {(row["group"], row["metric"], row["value"]) for row in intact["summary"]}
        for row in json.loads(result.to_json())["summary"]:
            assert not result.first.errors or (row["group"], row["metric"], row["value"]) in known
    return False


def test_any_damage_is_refused_or_leaves_the_values(documents, tmp_path, count=200):
    chance = random.Random(0)
    current = ["eval", "compare", "secret", "trajectory"]
    small = [name for name in documents if len(documents[name].get("images", ())) < 20]
    refused = 0
    for _ in range(count):
        intact = documents[chance.choice(current + small)]
        refused += assert_refused_or_sound(damaged(intact, chance), intact, tmp_path / "a.json")
    assert refused > count / 2
