import json
import re
from pathlib import Path

import numpy as np
import pytest

from posebench_cli import InputError, Settings, compare, evaluate, read_result
from posebench_cli.output.plots import contents, paper
from posebench_cli.output.tables.wide_table import Layout
from posebench_cli.results.references import Reference
from tests import support
from tests.laws import world
from tests.output.scoring import scored
from tests.support import document, posebench

AP = "pose_ap@0.25/2"
RATED = "ref with_inliers.txt --confidence-column inliers"


def line_of(count):
    return {f"{index}.png": [0, 0, 0, 1, index, 0, 0] for index in range(count)}


def rated(confidences, is_right):
    """Poses for `line_of`. There is none where the confidence is None."""
    return {
        f"{index}.png": [0, 0, 0, 1, index, 0 if right else 1, 0, sure]
        for index, (sure, right) in enumerate(zip(confidences, is_right, strict=True))
        if sure is not None
    }


def test_all_pools_the_scenes_and_mean_averages_them():
    reference = {"a": line_of(2), "b": line_of(2), "c": line_of(2)}
    scenes = {"a": rated([4, 3], [1, 0]), "b": rated([2, 1], [1, 1])}
    result = evaluate(reference, scenes)
    assert result.value(AP, "c") == 0
    assert result.value(AP, "mean") == pytest.approx(100 * (3 / 4 + 1 + 0) / 3)
    assert result.value(AP, "all") == pytest.approx(100 * (1 + 1 / 2 + 2 / 3 + 3 / 4) / 6)


def test_runs_are_averaged_and_one_without_poses_scores_nothing():
    runs = [rated([2, 1], [1, 0]), rated([1, 2], [1, 0]), dict.fromkeys(line_of(2))]
    assert evaluate(line_of(2), runs).value(AP) == pytest.approx(100 * (3 / 4 + 1 / 4 + 0) / 3)


def test_a_method_has_confidences_in_all_its_runs_or_in_none():
    with pytest.raises(InputError, match="other scenes or runs have confidences"):
        evaluate(line_of(2), [rated([2, 1], [1, 0]), line_of(2)])


def test_withholding_a_sure_blunder_pays_but_less_than_doubting_it():
    def area(of_blunder):
        return evaluate(line_of(3), rated([of_blunder, 2, 1], [0, 1, 1])).value(AP)

    assert area(3) < area(None) < area(0)


@pytest.mark.parametrize(
    ("wrong", "sentence"),
    [
        ([], "at least 0.5, which keeps 200 of 200 poses"),
        ([0, 150, 151], "at least 50.5, which keeps 150 of 200 poses"),
        ([0, 1, 2], "No confidence gives 99 % precision at 0.25/2°."),
    ],
)
def test_the_advice_keeps_as_many_poses_as_it_can(wrong, sentence):
    poses = rated(199.5 - np.arange(200), [index not in wrong for index in range(200)])
    assert sentence in evaluate(line_of(200), poses).first.remarks[-1]


def test_a_trajectory_counts_the_moments_that_it_lacks(tmp_path):
    truth = world.write_tum(world.TRUTH, tmp_path / "truth.tum")
    lines = [f"{line} {index}" for index, line in enumerate(truth.read_text().splitlines())]
    run = world.write(tmp_path / "run.tum", lines[:10])
    result = evaluate(truth, run, settings=Settings(confidence_column=9))
    assert result.value(AP) == pytest.approx(result.value("pose@0.25/2"))
    assert result.value(AP) < 60


def test_aligned_scenes_are_the_draws_and_keep_their_confidences():
    settings = Settings(align="sim3", resamples=20)
    scenes = {}
    for seed, scene in enumerate("abc"):
        poses, _ = support.in_another_frame(world.estimates(seed))
        scenes[scene] = {name: (poses[name], index) for index, name in enumerate(world.NAMES)}
    result = evaluate(dict.fromkeys(scenes, world.TRUTH), scenes, settings=settings)
    row = result.first.row(AP, "all")
    assert result.images["confidence"].tolist() == 3 * list(range(20))
    assert row["effective_n"] == 3
    assert 0 < row["low"] < row["value"] < row["high"] < 100


def test_it_ranks_and_has_a_paired_test():
    is_right = np.random.default_rng(0).random(200) < 0.5
    methods = {"blind": rated(np.zeros(200), is_right), "knowing": rated(1.0 * is_right, is_right)}
    result = compare(line_of(200), methods, rank_by="pose_ap@25cm/2deg")
    assert result.ranked == ["knowing", "blind"]
    tests = result.pairs.set_index("metric")["significant"]
    assert tests[AP]
    assert not tests["pose@0.25/2"]


def test_a_method_without_the_column_lacks_the_metric_and_says_so(sample):
    both = "compare ref with_inliers.txt rough.txt --confidence-column 9"
    assert "rough: No AP" in posebench(f"{both} --summary-csv summary.csv").stdout
    lines = Path("summary.csv").read_text().splitlines()
    assert {line.split(",")[0] for line in lines if "_ap@" in line} == {"with_inliers"}
    assert document(f"{both} --rank-by {AP}")["leader"] == "with_inliers"
    done = posebench("compare ref precise.txt rough.txt --confidence-column 9")
    assert done.exit_code == 2
    assert "precise.txt has no column 9" in done.stderr


def test_the_column_changes_no_other_number(sample):
    summary = document(f"eval {RATED}")["summary"]
    others = [row for row in summary if "_ap@" not in row["metric"]]
    assert len(others) < len(summary)
    assert others == document("eval ref incomplete.txt")["summary"]


def test_gates(sample):
    assert posebench(f"eval {RATED} --fail-under reproj_ap@10=60").exit_code == 0
    assert posebench(f"eval {RATED} --fail-under reproj_ap@10=70").exit_code == 1
    assert posebench("eval ref rough.txt --fail-under reproj_ap@10=60").exit_code == 2


def test_it_is_stored_and_read_back(sample):
    printed = posebench(
        "compare ref with_inliers.txt rough.txt --confidence-column 9 --json a.json"
    )
    result = read_result("a.json")
    assert result.images["confidence"].count() == 76
    assert result.methods["with_inliers"].remarks[-1] in printed.stdout
    assert result.settings.confidence_column == 9


def test_aligned_output_keeps_the_confidences(sample):
    aligned = document(f"eval {RATED} --align rigid --resamples 20 --output out.txt")
    again = document("eval ref out.txt --confidence-column confidence")
    values = [[row["value"] for row in each["summary"]] for each in (aligned, again)]
    assert values[0] == pytest.approx(values[1])


def test_a_secret_reference_gives_no_area_and_no_advice(sample):
    command = f"eval {RATED} --summary-only"
    told = posebench(command).stdout + json.dumps(document(command))
    assert not re.search("_ap@|precision", told)


def test_the_area_under_the_plotted_curve_is_the_headline_value():
    reference = {"a": line_of(4), "b": line_of(2)}
    scenes = {"a": rated([4, 3, 3, None], [1, 0, 1, 1]), "b": rated([2, 1], [0, 1])}
    scoring = scored(reference, {"plain": reference, "rated": scenes})
    (line,) = paper.scores(contents.of([Reference(scores=scoring.scores)], Layout())).axes[-1].lines
    value = scoring.scores.methods["rated"].value(AP, "mean")
    assert line.get_ydata().mean() == pytest.approx(value)


def test_the_report_draws_the_curve_and_gives_the_advice(sample):
    posebench(f"eval {RATED} --no-intervals --report page.html")
    page = Path("page.html").read_text("utf-8")
    assert 'alt="Precision against recall"' in page
    assert "demand a confidence of at least 194" in page


@pytest.mark.parametrize(
    ("reference", "submission", "threshold", "expected"),
    [
        ("7scenes/reference/heads_test.txt", "7scenes/estimates/heads_ace.txt", "0.01/1", 96.0431),
        ("cambridge/ShopFacade", "cambridge/ShopFacade_ace.txt", "0.05/5", 53.4093),
    ],
)
def test_aces_inliers_score_as_in_map_frees_scorer(
    reference, submission, threshold, expected, real
):
    settings = Settings(confidence_column=11, pose_thresholds=[threshold])
    result = evaluate(real / reference, real / submission, settings=settings)
    assert result.value(f"pose_ap@{threshold}") == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("option", [f"--metrics {AP}", f"--fail-under {AP}=50"])
def test_an_area_without_confidences_names_the_option(option, sample):
    done = posebench(f"eval ref with_inliers.txt --no-intervals {option}")
    assert done.exit_code == 2
    assert "--confidence-column" in done.stderr


def test_an_unknown_metric_lists_the_areas_only_with_confidences(sample):
    assert AP in posebench(f"eval {RATED} --metrics nonsense").stderr
    assert AP not in posebench("eval ref with_inliers.txt --metrics nonsense").stderr


def test_a_method_without_confidences_ranks_last_and_changes_nothing_for_the_others():
    methods = {
        "sure": rated([1, 2, 3], [True] * 3),
        "unsure": rated([1, 2, 3], [True, False, False]),
    }
    alone = compare(line_of(3), methods, rank_by=AP)
    result = compare(line_of(3), {"bare": line_of(3), **methods}, rank_by=AP)
    assert result.ranked == [*alone.ranked, "bare"]
    found, expected = (
        each.pairs[each.pairs["metric"] == AP].to_csv(index=False) for each in (result, alone)
    )
    assert found == expected
