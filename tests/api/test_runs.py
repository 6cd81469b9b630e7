import numpy as np
import pytest

from posebench_cli import Settings, compare, evaluate
from tests.support import SAMPLE, shifted, summary_row

RUNS = [SAMPLE / f"{name}.txt" for name in ("precise", "rival", "incomplete")]


def test_a_method_is_the_mean_of_its_runs():
    together, alone = (
        evaluate(SAMPLE / "ref", RUNS),
        [evaluate(SAMPLE / "ref", run) for run in RUNS],
    )
    values = np.array([result.summary["value"] for result in alone])
    assert together.summary["value"].tolist() == pytest.approx(values.mean(axis=0))
    assert together.summary["run_std"].tolist() == pytest.approx(values.std(axis=0, ddof=1))
    assert (set(together.summary["runs"]), set(alone[0].summary["runs"])) == ({3}, {1})
    third = together.images.query("run == 3")["max_reproj_px"]
    assert third.tolist() == alone[2].images["max_reproj_px"].tolist()
    assert together.counts["missing"] == alone[2].counts["missing"]


def test_runs_that_disagree_widen_the_interval_and_weaken_the_test(rng):
    truth, ranks = shifted([0] * 400), rng.permutation(400)

    def runs(*shares):
        return [shifted(9.0 * (ranks >= 400 * share)) for share in shares]

    methods = {
        "steady": runs(0.7, 0.7, 0.7),
        "noisy": runs(0.5, 0.7, 0.9),
        "other": runs(0.6, 0.6, 0.6),
    }
    result = compare(truth, methods, baseline="other")
    steady, noisy = (summary_row(result.evaluations[m], "pose@5/10") for m in ("steady", "noisy"))
    assert steady["value"] == pytest.approx(noisy["value"])
    assert noisy["high"] - noisy["low"] > 3 * (steady["high"] - steady["low"])
    assert result.pairs.query("metric == 'pose@5/10'")["significant"].tolist() == [True, False]


def test_only_submitted_keeps_what_every_run_has():
    result = evaluate(SAMPLE / "ref", RUNS, settings=Settings(only_submitted=True))
    assert result.counts["queries"] == len(RUNS[2].read_text().splitlines())
