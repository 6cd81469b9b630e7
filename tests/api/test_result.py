import copy
import pickle
import subprocess
import sys
from operator import attrgetter
from xml.etree import ElementTree

import pytest

import posebench_cli
from posebench_cli import InputError, Settings, combine, compare, evaluate
from tests.support import SAMPLE, posebench, shifted

REF = SAMPLE / "ref"
PRECISE = SAMPLE / "precise.txt"
ROUGH = SAMPLE / "rough.txt"


@pytest.fixture(scope="module")
def one():
    return evaluate(REF, PRECISE)


@pytest.fixture(scope="module")
def two():
    return compare(REF, [ROUGH, PRECISE])


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("", {}),
        ("--format markdown --wide", {"format": "markdown", "wide": True}),
        (
            "--format latex --metrics pose@0.25/2,auc@100",
            {"format": "latex", "metrics": ["Pose@25cm/2deg", "AUC@100"]},
        ),
        ("--metrics reproj@10,auc@100", {"metrics": "reproj@10,auc@100"}),
    ],
)
def test_a_table_is_what_the_command_prints(options, arguments, one, two):
    assert one.table(**arguments) == posebench(f"eval '{REF}' '{PRECISE}' {options}").stdout
    printed = posebench(f"compare '{REF}' '{ROUGH}' '{PRECISE}' {options}").stdout
    assert two.table(**arguments) == printed


def test_the_json_is_what_the_command_writes(one, two):
    assert one.to_json() == posebench(f"eval '{REF}' '{PRECISE}' --json -").stdout
    assert two.to_json() == posebench(f"compare '{REF}' '{ROUGH}' '{PRECISE}' --json -").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"format": "pdf"}, "takes table, markdown, latex"),
        ({"metrics": ["recall"]}, "no metric is called"),
        ({"metrics": [10]}, "list of names"),
        ({"metrics": ["reproj@10", "ate_rmse"]}, "ate_rmse was not measured"),
    ],
)
def test_a_table_that_cannot_be_made(arguments, cause, one):
    with pytest.raises(InputError, match=cause):
        one.table(**arguments)


def test_a_value_takes_every_spelling_and_says_what_there_is():
    settings = Settings(pose_thresholds=[(0.05, 5)])
    result = evaluate(shifted([0] * 4), shifted([0, 0, 0.04, 0.06]), settings=settings)
    assert result.value("pose@5cm/5deg") == result.value("Pose@0.050/5.0") == 75
    for absent in ("pose@1/1", "reproj@10"):
        with pytest.raises(KeyError, match=r"It has pose@0\.05/5"):
            result.value(absent)
    with pytest.raises(KeyError, match=r"groups are .*all"):
        result.value("pose@5cm/5deg", "dusk")


def test_several_methods_need_a_name(one, two):
    assert two.value("auc@100", method="precise") == one.value("auc@100")
    assert two.methods["precise"].group_counts == one.group_counts
    assert one.group_counts["night"]["queries"] == 30
    assert one.coverage_percent is None
    with pytest.raises(InputError, match=r"rough, precise.*method="):
        two.value("auc@100")
    with pytest.raises(InputError, match="several methods"):
        _ = two.group_counts
    with pytest.raises(KeyError, match="there are rough, precise"):
        two.value("auc@100", method="ours")


def test_a_result_is_plain_data():
    result = evaluate(REF, SAMPLE / "own_frame.txt", settings=Settings(align="sim3", resamples=20))
    pickled = pickle.dumps(result)
    assert pickle.loads(pickled).to_json() == copy.deepcopy(result).to_json() == result.to_json()
    for stage in (b"matching", b"records", b"scoring"):
        assert b"posebench_cli." + stage not in pickled


def test_a_secret_result_has_no_images():
    secret = Settings(summary_only=True)
    for result in (evaluate(REF, ROUGH, settings=secret), compare(REF, [ROUGH], settings=secret)):
        assert result.images.empty
        assert b".jpg" not in pickle.dumps(result)


def test_a_notebook_shows_labels_as_text():
    label = "<script>&"
    result = compare(shifted([0] * 4), {label: shifted([0] * 4), "b": shifted([0, 9, 9, 9])})
    page = ElementTree.fromstring(result._repr_html_())
    rows = [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]
    assert [row[0] for row in rows[1:]] == [label, "b"]
    assert rows[2][1].startswith("25.0")


@pytest.fixture(scope="module")
def others():
    return {
        "check": posebench_cli.check(PRECISE),
        "uncertainty": posebench_cli.reference_uncertainty(
            REF,
            queries={"a": ["day/001.jpg"]},
            settings=Settings(method="first-order", no_bundle=True),
        ),
        "alignment": posebench_cli.align(REF, PRECISE, settings=Settings(resamples=20)),
        "conversion": posebench_cli.convert(PRECISE),
    }


def test_reprs_are_short(one, two, others):
    assert f"{one.rank_by} is {one.value(one.rank_by):.1f} %" in repr(one)
    assert repr(two).removeprefix("<Evaluation: ")[:-1] in two.table().splitlines()
    for result in (one, two, one.methods, two.disagreements, *others.values()):
        assert len(repr(result)) < 250


def test_the_names_of_the_released_manual(one, two, others):
    members = [
        (one, "images summary counts signature warnings value"),
        (two, "evaluations pairs disagreements summary images"),
        (others["check"], "faults warnings counts"),
        (others["uncertainty"], "images covariances summary"),
        (others["alignment"], "fits favoured aligned"),
        (others["conversion"], "poses.names poses.cam_from_world.matrices warnings"),
    ]
    for result, names in members:
        assert all(member is not None for member in attrgetter(*names.split())(result))
    exported = """evaluate compare check reference_uncertainty align align_points align_scenes
        convert read_reference read_submission Evaluation Comparison CheckResult Alignment Runner
        ReferenceUncertainty Conversion PointSet Settings InputError Finding"""
    assert set(exported.split()) <= set(dir(posebench_cli))
    assert all(callable(getattr(posebench_cli, name)) for name in posebench_cli.__all__)
    assert isinstance(two, posebench_cli.Comparison)
    assert isinstance(two.disagreements[0], posebench_cli.Disagreement)
    assert isinstance(others["alignment"].favoured, posebench_cli.Fit)
    assert isinstance(others["conversion"].poses, posebench_cli.PoseSet)


def test_the_import_is_lazy():
    program = "import sys, posebench_cli; dir(posebench_cli); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_the_example_and_the_settings_of_the_released_manual(one):
    reference = posebench_cli.read_reference(REF)
    result = evaluate(reference, PRECISE, settings=Settings(thresholds=[5, 10]))
    assert result.value("reproj@10", "night") == one.value("reproj@10", "night")
    assert len(result.images.nlargest(3, "max_reproj_px")) == 3
    poses = {"day/001.jpg": [0.977, -0.078, 0.196, -0.013, 1.45, 3.0, 19.3]}
    assert evaluate(reference, poses, queries={"mine": ["day/001.jpg"]}).counts["queries"] == 1
    fields = """benchmark scenes convention reference_convention max_time_diff time_offset
        thresholds pose_thresholds pixel_error only_submitted by_depth delta pairs pair_thresholds
        summary_only metrics points camera map depth depth_scale depth_range own_cameras align
        align_on estimator keep_outliers confidence no_intervals uncertainty method fixed_points
        resamples seed"""
    assert set(fields.split()) <= set(vars(Settings()))


def test_editing_the_images_leaves_the_errors_as_they_were(sample):
    result = evaluate("ref", "precise.txt")
    before = result.value("median_position_error")
    result.images.loc[:, "position_error"] = 0.0
    assert combine({"edited": result}).value("median_position_error") == before > 0
