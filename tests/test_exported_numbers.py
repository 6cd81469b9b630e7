"""Numbers that are only passed along to an export or a figure, each against its own definition."""

import csv
import io

import numpy as np
import pytest
from scipy import stats

from posebench_cli import InputError, Settings, compare, evaluate, reference_uncertainty
from posebench_cli.output.plots import paper
from tests.support import IDENTITY, SAMPLE, document, posebench


def shifted(distances):
    """A folder an image, so that they count as independent."""
    return {f"{i}/{i}.jpg": [1, 0, 0, 0, distance, i, 0] for i, distance in enumerate(distances)}


def test_significance_is_judged_after_holms_correction():
    """Six wins to none has p = 2 / 64, which is under 5 % alone and not as one of three."""
    methods = {"a": shifted([0] * 20), "b": shifted([9] * 6 + [0] * 14), "c": shifted([0] * 20)}
    pairs = compare(methods["a"], methods).pairs.query("metric == 'pose@5/10'")
    assert pairs["p_value"].tolist() == pytest.approx([2 / 64, 1, 2 / 64], abs=0.01)
    assert pairs["p_holm"].tolist() == pytest.approx([6 / 64, 1, 6 / 64], abs=0.03)
    assert not pairs["significant"].any()


def test_a_clear_lead_survives_the_correction_for_many_methods():
    methods = {str(k): shifted([9] * 40) for k in range(11)} | {"best": shifted([0] * 40)}
    pairs = compare(methods["best"], methods).pairs.query("metric == 'pose@5/10' and b == 'best'")
    assert pairs["significant"].tolist() == [True] * 11


def test_the_plots_band_is_wilsons_interval():
    distances = np.geomspace(0.01, 10, 80)
    axes = paper.accuracy({"ours": evaluate(shifted([0] * 80), shifted(distances))}).axes[0]
    outline = axes.collections[0].get_paths()[0].vertices
    for threshold in np.unique(outline[:, 0])[10:-10]:
        band = outline[outline[:, 0] == threshold, 1]
        wilson = stats.binomtest(int((distances < threshold).sum()), 80).proportion_ci(
            0.95, "wilson"
        )
        assert [band.min(), band.max()] == pytest.approx(100 * np.array(wilson), abs=0.01)


def test_lists_that_divide_a_video_do_not_multiply_it():
    truth = {f"{i}.jpg": [1, 0, 0, 0, 0, i, 0] for i in range(600)}
    drifting = {f"{i}.jpg": [1, 0, 0, 0, 0.25 + 0.2 * np.sin(i / 15), i, 0] for i in range(600)}
    lists = {str(k): list(truth)[k::6] for k in range(6)}
    whole, divided = (
        evaluate(truth, drifting, queries=queries).summary.query("group == 'all'")["effective_n"]
        for queries in (None, lists)
    )
    assert divided.tolist() == whole.tolist()


def test_the_groups_are_in_the_signature():
    poses = dict.fromkeys("abc", IDENTITY)
    divisions = [{"x": ["a"], "y": ["b", "c"]}, {"x": ["a", "b"], "y": ["c"]}]
    assert len({evaluate(poses, poses, queries=lists).signature for lists in divisions}) == 2


def test_a_gate_passes_on_equality(sample):
    command = "eval ref precise.txt --fail-under night:reproj@10="
    assert [posebench(command + limit).exit_code for limit in ("30", "30.001")] == [0, 1]


@pytest.mark.parametrize("linear", [2 * np.eye(3), np.diag([1, 1, -1]), np.triu(np.ones(3))])
def test_a_matrix_that_is_no_rotation_is_refused(linear):
    with pytest.raises(InputError, match="rigid"):
        evaluate({"a": IDENTITY}, {"a": np.c_[linear, np.zeros(3)]})


def test_standard_errors_are_the_roots_of_the_variances(sample):
    (fit,) = document("align ref own_frame.txt")["fits"]
    rows = list(
        csv.DictReader(io.StringIO(posebench("align ref own_frame.txt --summary-csv -").stdout))
    )
    errors = np.array([float(row["standard_error"]) for row in rows])
    assert errors**2 == pytest.approx(np.diag(fit["covariance"]))
    widths = [float(row["high"]) - float(row["low"]) for row in rows]
    assert widths == pytest.approx(2 * 1.96 * errors, rel=0.15)


def test_the_quantiles_of_the_floors():
    result = reference_uncertainty(SAMPLE / "ref", settings=Settings(resamples=50))
    (row,) = result.summary.query("group == 'night' and metric == 'floor_px'").to_dict("records")
    floors = result.images.query("group == 'night'")["floor_px"]
    found = [row[key] for key in ("n", "min", "median", "q75", "q95", "max")]
    assert found == pytest.approx([30, *np.percentile(floors, [0, 50, 75, 95, 100])])
