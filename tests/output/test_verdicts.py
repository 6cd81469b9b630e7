import re

from posebench_cli import Settings, compare
from posebench_cli.output.verdicts import verdict
from tests.support import shifted

TRUTH = shifted([0] * 20)


def failing(count):
    return shifted([9] * count + [0] * (20 - count))


def test_each_rival_has_its_own_p_value():
    result = compare(TRUTH, {"c": failing(4), "a": TRUTH, "b": failing(1), "d": failing(12)})
    tests = result.pairs.query("metric == 'pose@0.25/2'")
    by_pair = dict(zip(tests["a"] + tests["b"], tests["p_holm"], strict=True))
    b, c, d = (f"{by_pair[pair]:.2g}" for pair in ("ab", "ca", "ad"))
    assert len({b, c, d}) == 3
    assert verdict(result) == (
        f"a leads on pose@0.25/2, 5.0 points ahead of b, but the data cannot tell it from b "
        f"(p = {b}) or c (p = {c}). It is significantly better than the rest: "
        f"60 points ahead of d (p = {d})."
    )


def test_a_lead_has_its_unit():
    methods = {"a": shifted([0.01] * 20), "b": shifted([0.03] * 20)}
    for benchmark, lead in {None: "0.020 model units", "cambridge": "2.0 cm"}.items():
        result = compare(
            TRUTH, methods, settings=Settings(benchmark=benchmark), rank_by="median_position_error"
        )
        assert (
            f"a leads on median_position_error, {lead} ahead of b, and the lead is significant"
            in verdict(result)
        )


def test_against_a_baseline_the_sign_follows_which_way_is_better():
    methods = {"base": shifted([2] * 20), "near": shifted([1] * 20), "far": shifted([5] * 20)}
    result = compare(TRUTH, methods, baseline="base", rank_by="median_position_error")
    assert re.search(
        r"near is 1.0 model units ahead \(signif.* far is 3.0 model units behind", verdict(result)
    )


def test_what_cannot_be_tested_is_not_called_a_tie():
    text = verdict(compare(TRUTH, {"a": failing(1), "b": failing(9)}, rank_by="ate_rmse"))
    assert ("There is no test" in text, "cannot tell" in text) == (True, False)
