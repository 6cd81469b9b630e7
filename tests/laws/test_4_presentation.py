"""An option that only presents or gates changes no number, and no rank or test among the scored."""

import json
from pathlib import Path

import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.benchmarks import BENCHMARKS
from posebench_cli.cli.main import cli
from posebench_cli.output.verdicts import verdict
from posebench_cli.settings import ALIGN_MODELS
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
AGAINST_BASELINE = {"--fail-if-worse": "", "--fail-if-worse-by": "5"}


def compared(inputs, options, tmp_path):
    path = tmp_path / "result.json"
    done = posebench(f"compare {inputs} {options} --json {path}")
    assert done.exit_code == 0, done.stderr
    return json.loads(path.read_text())


def assert_same(before, after):
    for key in ("rank_by", "leader", "verdict", "disagreements", "counts", "fits"):
        assert after.get(key) == before.get(key)
    assert [m["method"] for m in after["methods"]] == [m["method"] for m in before["methods"]]
    for old, new in zip(before.get("images", ()), after.get("images", ()), strict=True):
        assert old.items() <= new.items()
    known = {row["metric"] for row in before["summary"]}
    for key in ("summary", "pairs"):
        assert [row for row in after[key] if row["metric"] in known] == before[key]


def test_every_option_of_the_table_is_covered():
    options = cli.commands["compare"].params
    of_table = {o.opts[0] for o in options if vars(o).get("section") == "The printed table"}
    gates = {o.opts[0] for o in options if vars(o).get("section") == "Gates"}
    assert of_table | gates == {*PRESENTING, *AGAINST_BASELINE}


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


# The ATE wants a fit of its own, and a run that is too short for it must not lose anything else.
UNDER_FITS = [
    f"ref.txt a=astray.txt b=elsewhere.txt --align {model} --resamples 20" for model in ALIGN_MODELS
]
OTHERS = [
    "truth.tum a=run.tum b=truth.tum",
    "truth.tum a=run.tum b=truth.tum --align sim3 --resamples 20",
    "ref.txt a.txt elsewhere.txt --pairs vggt",
    "ref.txt a=a.txt a=lacking.txt b=b.txt --only-submitted",
]


@pytest.mark.parametrize("inputs", [*OTHERS, *UNDER_FITS, *UNDER_PRESETS])
def test_all_together(inputs, tmp_path):
    together = " ".join(examples[0] for examples in PRESENTING.values())
    assert_same(compared(inputs, "", tmp_path), compared(inputs, together, tmp_path))


@pytest.mark.parametrize("family", world.FAMILY_BY_NAME)
def test_asking_for_a_family_moves_neither_the_ranking_nor_the_verdict(family):
    names = [metric.name for metric in world.FAMILY_BY_NAME[family].metrics(Settings())]
    before = evaluate("ref.txt", "a.txt")
    after = evaluate("ref.txt", "a.txt", settings=Settings(metrics=names))
    assert (after.ranking.name, verdict(after)) == (before.ranking.name, verdict(before))


@pytest.mark.parametrize("options", ["", "--align rigid --resamples 20", "--summary-only"])
def test_a_run_that_is_too_short_for_the_ate_keeps_its_other_numbers(options, tmp_path):
    lines = Path("a.txt").read_text().splitlines()
    short = world.write(tmp_path / "short.txt", lines[: len(lines) // 4])
    inputs = f"ref.txt a.txt {short} runs={short} runs=b.txt {options}"
    asked = compared(inputs, "--metrics ate_rmse,coverage,pose@5/10", tmp_path)
    assert_same(compared(inputs, "", tmp_path), asked)


def test_rank_by_does_rank(tmp_path):
    assert compared("ref.txt a.txt b.txt", "--rank-by ate_rmse", tmp_path)["rank_by"] == "ate_rmse"


def test_a_regression_test_changes_nothing(tmp_path):
    inputs = "ref.txt a.txt copy=a.txt --baseline a"
    gates = " ".join(f"{option} {value}" for option, value in AGAINST_BASELINE.items())
    assert_same(compared(inputs, "", tmp_path), compared(inputs, gates, tmp_path))
