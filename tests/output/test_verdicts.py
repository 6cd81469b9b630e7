import re
from dataclasses import replace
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


def test_the_verdict_has_the_lead_its_interval_and_its_test():
    result = compare(TRUTH, {"c": failing(2), "a": TRUTH, "b": failing(1), "d": failing(20)})
    (test,) = result.pairs.query("metric == 'pose@0.25/2' and a == 'a' and b == 'b'").itertuples()
    assert verdict(result) == (
        f"a leads on pose@0.25/2 over 20 images, 5.0 points [{test.low:.1f}, {test.high:.1f}] "
        f"ahead of b. The lead is not significant (p = {test.p_holm:.2g}). c is not significantly "
        "different from a; d is significantly worse. a is closer than b on 1 of 20 images."
    )


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("baseline", [None, "a", "b"])
@pytest.mark.parametrize(("metric", "lead"), [("pose@0.5/5", 100), ("median_position_error", 2)])
def test_a_lead_is_positive_and_lies_in_its_interval(order, baseline, metric, lead):
    methods = {"a": shifted([0.1, 0.2] * 10), "b": shifted([2.0, 2.3] * 10)}
    result = compare(TRUTH, {m: methods[m] for m in order}, baseline=baseline, rank_by=metric)
    text = verdict(result)
    size, low, high = map(
        float, re.search(r"([\d.]+) [a-z ]+\[(\S+), (\S+)\] ahead", text).groups()
    )
    assert 0 < low <= size == lead <= high
    assert (text[0], "baseline" in text) == ("a", baseline is not None)
    assert "The lead is significant" in text
    assert "a is closer than b on 20 of 20 images" in text


def test_a_lead_has_its_unit():
    methods = {"a": shifted([0.01] * 20), "b": shifted([0.03] * 20)}
    for benchmark, lead in {None: "0.0200 model units", "cambridge": "2.00 cm"}.items():
        result = compare(
            TRUTH, methods, settings=Settings(benchmark=benchmark), rank_by="median_position_error"
        )
        assert f"a leads on median_position_error over 20 images, {lead} [" in verdict(result)


def test_against_a_baseline_the_side_follows_which_way_is_better():
    errors = {"base": 3, "near": 1, "nearer": 0.5, "far": 9}
    methods = {label: shifted([error] * 20) for label, error in errors.items()}
    text = verdict(compare(TRUTH, methods, baseline="base", rank_by="median_position_error"))
    assert re.match(r"nearer leads .* 2.50 model units .* ahead of the baseline, base\.", text)
    assert "near is significantly better than base; far is significantly worse" in text


@pytest.mark.parametrize("baseline", [None, 0, 5])
@pytest.mark.parametrize("words", [1, 3, 30])
@pytest.mark.parametrize("rank_by", ["pose@0.25/2", "ate_rmse"])
def test_it_has_at_most_45_words_and_always_the_lead_and_its_test(baseline, words, rank_by):
    labels = [" ".join([f"m{count}"] * words) for count in range(6)]
    methods = {label: failing(count) for count, label in enumerate(labels)}
    baseline = None if baseline is None else labels[baseline]
    text = verdict(compare(TRUTH, methods, baseline=baseline, rank_by=rank_by))
    assert len(text.split()) <= 45
    assert re.match(r"m0.* leads .* ahead of .*\. (The lead is|There is no test)", text)


def test_what_cannot_be_tested_is_not_called_a_tie():
    text = verdict(compare(TRUTH, {"a": failing(1), "b": failing(9)}, rank_by="ate_rmse"))
    assert ("There is no test" in text, "significant" in text) == (True, False)


@pytest.mark.parametrize("baseline", [None, "a", "b", "c"])
def test_a_method_may_lack_the_number_and_a_pair_its_test(baseline):
    result = compare(TRUTH, {"a": TRUTH, "b": failing(9), "c": failing(12)}, baseline=baseline)
    lacking = replace(result.methods["c"], summary=result.methods["c"].summary.iloc[:0])
    result = replace(result, methods={**result.methods, "c": lacking}, pairs=result.pairs.iloc[:0])
    text = verdict(result)
    assert re.match("a.* leads on pose@0.25/2 over 20 images", text)
    assert ("c has no pose@0.25/2" in text, "significant" in text) == (True, False)
    assert re.search(r"(?m)^c +-", result.table())


def test_an_exact_tie_is_one_clause():
    methods = {"a": failing(3), "b": failing(3)}
    for baseline in (None, "a"):
        text = verdict(compare(TRUTH, methods, baseline=baseline))
        assert text == "a ties with b for the lead on pose@0.25/2 over 20 images."


def test_on_one_scene_a_reconstruction_is_judged_by_this_one_run():
    settings = Settings(pairs="vggt")
    alone = compare(TRUTH, {"a": failing(1), "b": failing(9)}, settings=settings)
    assert "This judges this one run" in verdict(alone)
    runs = compare(TRUTH, {"a": [failing(1), failing(2)], "b": failing(9)}, settings=settings)
    assert "This judges these runs on one scene" in verdict(runs)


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
