import numpy as np
import pytest

from posebench_cli import InputError, Settings, compare, evaluate
from posebench_cli.formats.colmap import model as colmap
from tests.support import ERRORS, SAMPLE

REF = SAMPLE / "ref"
# From NeRFMatch's Table 2 and STDLoc's Table 3: recall at 5 cm and 2 cm, then medians in cm/deg.
PUBLISHED = {
    "dsac_rgb": ([97.8, 80.7], "0.5/0.2 0.8/0.3 0.5/0.3 1.2/0.3 1.2/0.3 0.7/0.2 2.7/0.8"),
    "hloc": ([95.7, 84.5], "0.8/0.1 0.9/0.2 0.6/0.3 1.2/0.2 1.4/0.2 1.1/0.1 2.9/0.8"),
    "r2d2_rgb": ([95.7], "0.4/0.1 0.5/0.2 0.4/0.2 0.7/0.2 0.6/0.1 0.4/0.1 2.4/0.7"),
}


def files(*labels):
    return [SAMPLE / f"{label}.txt" for label in labels]


def test_the_published_seven_scenes_tables(real):
    methods = {method: real / f"7scenes/estimates/{{scene}}_{method}.txt" for method in PUBLISHED}
    settings = Settings(pose_thresholds=[(0.05, 5), (0.02, 2)])
    result = compare(real / "7scenes/reference/{scene}_test.txt", methods, settings=settings)
    for method, (recalls, medians) in PUBLISHED.items():
        value, scenes = result.evaluations[method].value, list(result.leader.groups.rows)[:7]
        means = [round(value(metric, "mean"), 1) for metric in ("pose@0.05/5", "pose@0.02/2")]
        assert means[: len(recalls)] == recalls
        for scene, published in zip(scenes, medians.split(), strict=True):
            metres, degrees = (value(f"median_{error}", scene) for error in ERRORS[1:])
            assert f"{100 * metres:.1f}/{degrees:.1f}" == published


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
    assert (pairs[["difference", "low", "high", "p_value"]] == [0, 0, 0, 1]).all(axis=None)


def test_disagreements_are_the_images_that_only_one_solves():
    result = compare(REF, files("precise", "rival"))
    a, b = (
        result.evaluations[label].images["max_reproj_px"] < 10 for label in ("precise", "rival")
    )
    (found,) = result.disagreements
    assert (found.only_a, found.only_b) == (
        np.flatnonzero(a & ~b).tolist(),
        np.flatnonzero(b & ~a).tolist(),
    )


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
