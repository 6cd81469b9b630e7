"""The same poses give the same numbers: in any form, in any unit of time, and once written."""

import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli.formats.inputs import FORMATS, format_of
from tests.laws import forms, world
from tests.laws.forms import FORMS
from tests.support import document, posebench

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
ERRORS = ["position_error", "rotation_error_deg"]


def scored(reference, submission, options=""):
    return document(f"eval {reference} {submission} --no-intervals {options}")


def errors(result):
    return np.array([[image[name] for name in ERRORS] for image in result["images"]], float)


def values(result):
    return {row["metric"]: row["value"] for row in result["summary"] if row["group"] == "all"}


def true_errors(poses):
    rows = []
    for name, truth in world.TRUTH.items():
        distance = np.linalg.norm(poses[name].inverse().translation - truth.inverse().translation)
        turn = Rotation.from_quat((poses[name] * truth.inverse()).rotation.quat)
        rows.append([distance, np.degrees(turn.magnitude())])
    return np.array(rows)


@pytest.fixture
def poses(rng):
    return world.estimates(rng)


@pytest.mark.parametrize("reader", FORMATS, ids=lambda reader: reader.__name__)
def test_every_format_has_a_writer(reader, tmp_path):
    name = reader.__name__.rpartition(".")[2]
    for form, writer in forms.WRITERS[name].items():
        path = writer(world.TRUTH, tmp_path / form)
        assert format_of(path) is reader


@pytest.mark.parametrize("form", FORMS)
def test_any_form_on_either_side(form, poses, tmp_path):
    writers = FORMS[form], forms.partner_of(form)
    for side, (of_truth, of_poses) in enumerate(itertools.permutations(writers)):
        reference = of_truth(world.TRUTH, tmp_path / f"reference{side}")
        submission = of_poses(poses, tmp_path / f"submission{side}")
        found = errors(scored(reference, submission))
        np.testing.assert_allclose(found, true_errors(poses), atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_after_convert(form, poses, tmp_path, rng):
    reference = FORMS[form](world.TRUTH, tmp_path / "reference")
    submission = FORMS[form](poses, tmp_path / "submission")
    suffix = rng.choice([".txt", ".txt.gz"])
    converted = [tmp_path / f"converted{side}{suffix}" for side in range(2)]
    for source, target in zip([reference, submission], converted, strict=True):
        assert posebench(f"convert {source} {target}").exit_code == 0
    before, after = scored(reference, submission), scored(*converted)
    np.testing.assert_allclose(errors(after), true_errors(poses), atol=1e-6)
    # A list holds no cameras, so it has neither of these.
    of_models = ("median_focal_error", "registered")
    kept = {name: value for name, value in values(before).items() if name not in of_models}
    assert values(after) == pytest.approx(kept, abs=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_after_output(form, poses, tmp_path):
    reference = forms.partner_of(form)(world.TRUTH, tmp_path / "reference")
    submission = FORMS[form](poses, tmp_path / "submission")
    output = tmp_path / "aligned.txt"
    before = scored(reference, submission, f"--align sim3 --resamples 20 --output {output}")
    np.testing.assert_allclose(errors(scored(reference, output)), errors(before), atol=1e-6)
    if forms.partner_of(form) is forms.tum:
        centres = np.loadtxt(output)[:, 1:4]
        distances = np.linalg.norm(centres - np.loadtxt(reference)[:, 1:4], axis=1)
        np.testing.assert_allclose(distances, errors(before)[:, 0], atol=1e-6)


@pytest.mark.parametrize("units", [*itertools.product(PER_SECOND, repeat=2)], ids="-".join)
def test_any_unit_of_time(units, poses, tmp_path):
    reference = world.write_tum(world.TRUTH, tmp_path / "truth.txt", PER_SECOND[units[0]])
    submission = world.write_tum(poses, tmp_path / "run.txt", PER_SECOND[units[1]])
    # Two milliseconds late, so that equal stamps alone do not match them.
    lines = [line.split(maxsplit=1) for line in submission.read_text().splitlines()]
    late = 0.002 if units[1] == "s" else PER_SECOND[units[1]] // 500
    world.write(submission, (f"{type(late)(stamp) + late} {rest}" for stamp, rest in lines))
    np.testing.assert_allclose(errors(scored(reference, submission)), true_errors(poses), atol=1e-6)
