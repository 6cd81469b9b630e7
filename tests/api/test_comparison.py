import pytest

from posebench_cli import InputError, Settings, compare, evaluate
from posebench_cli.formats.colmap import model as colmap
from tests.support import SAMPLE, shifted

REF = SAMPLE / "ref"


def files(*labels):
    return [SAMPLE / f"{label}.txt" for label in labels]


def test_ranks_differences_and_significance():
    result = compare(REF, files("rough", "rival", "precise"))
    assert list(result.evaluations) == ["precise", "rival", "rough"]
    for pair in result.pairs.itertuples():
        a, b = (
            result.evaluations[label].value(pair.metric, pair.group) for label in (pair.a, pair.b)
        )
        assert pair.difference == pytest.approx(a - b)
        assert pair.low <= pair.difference <= pair.high
    overall = result.pairs.query("group == 'all' and metric == 'auc@100'")
    assert overall["significant"].tolist() == [True, True, False]


def test_a_method_scores_the_same_alone_and_in_company():
    together = compare(REF, files("rough", "incomplete")).evaluations["incomplete"]
    assert together.summary.equals(evaluate(REF, *files("incomplete")).summary)


def test_a_method_against_its_own_copy():
    pairs = compare(REF, dict(zip("ab", files("incomplete", "incomplete"), strict=True))).pairs
    assert (pairs[["difference", "p_value", "closer_percent"]] == [0, 1, 0]).all(axis=None)
    assert ((pairs["low"] <= 0) & (pairs["high"] >= 0)).all()


def test_disagreements_are_the_images_that_only_one_solves():
    result = compare(REF, files("precise", "rival"))
    a, b = (
        result.evaluations[label].images["max_reproj_px"] < 10 for label in ("precise", "rival")
    )
    (found,) = result.disagreements
    names = result.evaluations["rival"].images["name"]
    assert found.only_a == names[a & ~b].tolist()
    assert found.only_b == names[b & ~a].tolist()


def test_only_submitted_keeps_the_images_that_all_submitted():
    result = compare(REF, files("precise", "incomplete"), settings=Settings(only_submitted=True))
    assert {each.counts["queries"] for each in result.evaluations.values()} == {
        len(files("incomplete")[0].read_text().splitlines())
    }


def test_ranking_by_an_error_puts_the_least_first():
    assert list(
        compare(REF, files("rough", "precise"), rank_by="median_reproj_px").evaluations
    ) == ["precise", "rough"]
    with pytest.raises(InputError, match="only poses"):
        compare(*files("rival"), files("rough", "precise"), rank_by="auc@100")


def test_the_reference_is_read_once(monkeypatch):
    reads, read = [], colmap.read
    monkeypatch.setattr(colmap, "read", lambda path: reads.append(path) or read(path))
    compare(REF, files("rough", "rival", "precise"))
    assert reads == [REF]


def test_significance_is_judged_after_holms_correction():
    """Six wins to none in 20 is under 5 % alone, and not as one of three."""
    methods = {"a": shifted([0] * 20), "b": shifted([9] * 6 + [0] * 14), "c": shifted([0] * 20)}
    result = compare(methods["a"], methods, settings=Settings(independent=True))
    pairs = result.pairs.query("metric == 'pose@5/10'")
    alone = pairs["p_value"].min()
    assert alone < 0.05
    assert pairs["p_holm"].tolist() == pytest.approx([3 * alone, 1, 3 * alone])
    assert not pairs["significant"].any()


def test_a_clear_lead_survives_the_correction_for_many_methods():
    methods = {str(k): shifted([9] * 40) for k in range(11)} | {"best": shifted([0] * 40)}
    pairs = compare(methods["best"], methods).pairs.query("metric == 'pose@5/10' and b == 'best'")
    assert pairs["significant"].tolist() == [True] * 11


def test_a_baseline_keeps_the_order_and_corrects_for_its_own_tests():
    methods = {"worse": shifted([9] * 7 + [0] * 13), "base": shifted([0] * 20)}
    methods |= {"same": shifted([0] * 20), "also": shifted([0] * 20)}
    result = compare(methods["base"], methods, baseline="base")
    pairs = result.pairs.query("metric == 'pose@5/10'")
    assert list(result.evaluations) == list(methods)
    assert pairs[["a", "b"]].to_numpy().tolist() == [[m, "base"] for m in ("worse", "same", "also")]
    assert pairs["difference"].tolist() == pytest.approx([-35, 0, 0])
    assert pairs["p_holm"].iloc[0] == pytest.approx(3 * pairs["p_value"].iloc[0])
    with pytest.raises(InputError, match="no method is called 'best'"):
        compare(methods["base"], methods, baseline="best")


def test_without_intervals_only_the_values_remain():
    full, bare = (
        compare(REF, files("rough", "rival"), settings=Settings(no_intervals=b))
        for b in (False, True)
    )
    assert bare.summary["value"].equals(full.summary["value"])
    assert bare.pairs["difference"].tolist() == pytest.approx(full.pairs["difference"].tolist())
    assert bare.summary[["low", "high"]].isna().all(axis=None)
    assert bare.pairs["p_value"].isna().all()
    assert not bare.pairs["significant"].any()
