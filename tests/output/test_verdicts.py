import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from posebench_cli import Settings, compare, read_result
from posebench_cli.metrics.families import metric_named
from posebench_cli.output.numbers import gap, spell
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
    assert b != c
    margin = tests.query("a == 'a' and b == 'b'").eval("difference - low").item()
    assert verdict(result) == (
        f"a leads on pose@0.25/2, 5.0 points ahead of b, but the data cannot tell it from b "
        f"(p = {b}) or c (p = {c}). The data could have told a lead of {margin:.1f} points. "
        "a is closer than b on 1 of 20 images. It is significantly better than the rest: "
        f"60.0 points ahead of d (p = {d})."
    )


def test_a_lead_has_its_unit():
    methods = {"a": shifted([0.01] * 20), "b": shifted([0.03] * 20)}
    for benchmark, lead in {None: "0.0200 model units", "cambridge": "2.00 cm"}.items():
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
        r"near is 1.00 model units ahead \(signif.* far is 3.00 model units behind", verdict(result)
    )


def test_what_cannot_be_tested_is_not_called_a_tie():
    text = verdict(compare(TRUTH, {"a": failing(1), "b": failing(9)}, rank_by="ate_rmse"))
    assert ("There is no test" in text, "cannot tell" in text) == (True, False)


def test_an_exact_tie_is_one_clause():
    methods = {"a": failing(3), "b": failing(3)}
    assert verdict(compare(TRUTH, methods)) == "a ties with b for the lead on pose@0.25/2."
    assert verdict(compare(TRUTH, methods, baseline="a")) == "Against a on pose@0.25/2, b is level."


def test_on_one_scene_a_reconstruction_is_judged_by_this_one_run():
    settings = Settings(pairs="vggt")
    alone = compare(TRUTH, {"a": failing(1), "b": failing(9)}, settings=settings)
    assert "This judges this one run" in verdict(alone)
    runs = compare(TRUTH, {"a": [failing(1), failing(2)], "b": failing(9)}, settings=settings)
    assert "This judges these runs on this one scene" in verdict(runs)


def test_the_pairs_count_the_images_on_which_each_is_closer():
    lacking = shifted([2, 2, 2, 1, 0, 0, 0, 0, 0])
    result = compare(shifted([0] * 10), {"a": shifted([1] * 10), "b": lacking})
    counts = result.pairs[["closer_percent", "farther_percent", "shared_images"]]
    assert counts[result.pairs["metric"] == "median_position_error"].values.tolist() == [
        [40, 50, 10]
    ]
    assert "b is closer than a on 5 of 10 images" in verdict(result)


@pytest.mark.parametrize("is_secret", [False, True])
@pytest.mark.parametrize("baseline", [None, "b"])
def test_the_evidence_is_stored_unless_the_reference_is_secret(is_secret, baseline, tmp_path):
    methods = {"a": failing(1), "b": failing(3), "c": failing(15)}
    result = compare(TRUTH, methods, baseline=baseline, settings=Settings(summary_only=is_secret))
    exported = result.to_json()
    for word in ("closer_percent", "farther_percent", "shared_images", "of 20 images"):
        assert (word in exported) != is_secret
    (tmp_path / "result.json").write_text(exported)
    stored = read_result(tmp_path / "result.json")
    assert (stored.to_json(), stored.table()) == (exported, result.table())


def test_a_printed_interval_holds_zero_only_beside_the_mark_of_a_tie():
    methods = {f"m{count}": failing(count) for count in range(0, 20, 2)}
    table = compare(TRUTH, methods, baseline="m0").table(metrics=["pose@0.25/2"])
    cells = re.findall(r"(~?) +[-+][\d.]+ \[(\S+), (\S+)\]", table)
    assert {mark for mark, _, _ in cells} == {"~", ""}
    for mark, low, high in cells:
        assert bool(mark) == (float(low) <= 0 <= float(high))


@given(
    st.sampled_from(["pose@0.25/2", "median_position_error"]),
    st.lists(st.floats(0.001, 100), min_size=2, max_size=2, unique=True),
)
def test_a_lead_is_the_difference_of_the_printed_values_or_has_a_digit_more(name, values):
    metric = metric_named(name, Settings(), "")
    a, b = (Decimal(spell(metric, value)) for value in values)
    lead = Decimal(gap(metric, *values))
    coarser = max(a.as_tuple().exponent, b.as_tuple().exponent)
    assert lead == a - b or lead.as_tuple().exponent < coarser
    assert lead != 0
    assert float(lead) == pytest.approx(values[0] - values[1], abs=10.0**coarser / 2)
