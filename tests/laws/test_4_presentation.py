"""An option that only presents or gates changes no number, rank or verdict."""

import json

import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.benchmarks import BENCHMARKS
from posebench_cli.cli.main import cli
from posebench_cli.output.verdicts import verdict
from tests.laws import world
from tests.support import posebench

PRESENTING = {
    "--format": ["--format markdown", "--format latex"],
    "--wide": ["--wide"],
    "--sheet": ["--sheet sheet.csv"],
    "--marks": ["--wide --marks second"],
    "--digits": ["--wide --digits 0"],
    "--metrics": ["--metrics ate_rmse,pair_auc@30"],
    "--fail-under": ["--fail-under rra@5=1"],
    "--fail-over": ["--fail-over ate_rmse=1000"],
}


def compared(inputs, options, tmp_path):
    path = tmp_path / "result.json"
    done = posebench(f"compare {inputs} {options} --json {path}")
    assert done.exit_code == 0, done.stderr
    return json.loads(path.read_text())


def assert_same(before, after):
    for key in ("rank_by", "verdict", "disagreements", "counts", "images"):
        assert after[key] == before[key]
    assert [m["method"] for m in after["methods"]] == [m["method"] for m in before["methods"]]
    known = {row["metric"] for row in before["summary"]}
    for key in ("summary", "pairs"):
        assert [row for row in after[key] if row["metric"] in known] == before[key]


def test_every_option_of_the_table_is_covered():
    options = cli.commands["compare"].params
    of_table = {o.opts[0] for o in options if vars(o).get("section") == "The printed table"}
    assert of_table | {"--fail-under", "--fail-over"} == set(PRESENTING)


def test_each_option(tmp_path):
    inputs = "model a.txt b.txt"
    before = compared(inputs, "", tmp_path)
    for typed in (typed for examples in PRESENTING.values() for typed in examples):
        assert_same(before, compared(inputs, typed, tmp_path))


# Other thresholds take away the metric that most presets rank by.
UNDER_PRESETS = [
    f"ref.txt a.txt b.txt --no-intervals --benchmark {name} --pose-thresholds 0.1/3"
    for name in BENCHMARKS
]


@pytest.mark.parametrize("inputs", ["truth.tum a=run.tum b=truth.tum", *UNDER_PRESETS])
def test_all_together(inputs, tmp_path):
    together = " ".join(examples[0] for examples in PRESENTING.values())
    assert_same(compared(inputs, "", tmp_path), compared(inputs, together, tmp_path))


@pytest.mark.parametrize("family", world.FAMILY_BY_NAME)
def test_asking_for_a_family_moves_neither_the_ranking_nor_the_verdict(family):
    names = [metric.name for metric in world.FAMILY_BY_NAME[family].metrics(Settings())]
    before = evaluate("ref.txt", "a.txt")
    after = evaluate("ref.txt", "a.txt", settings=Settings(metrics=names))
    assert (after.ranking.name, verdict(after)) == (before.ranking.name, verdict(before))


def test_rank_by_does_rank(tmp_path):
    assert compared("ref.txt a.txt b.txt", "--rank-by ate_rmse", tmp_path)["rank_by"] == "ate_rmse"


def test_a_regression_test_changes_nothing(tmp_path):
    inputs = "ref.txt a.txt copy=a.txt --baseline a"
    gates = "--fail-if-worse --fail-if-worse-by 5"
    assert_same(compared(inputs, "", tmp_path), compared(inputs, gates, tmp_path))
