import itertools
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli import InputError, Settings, evaluate, read_reference
from sample_data import simulation
from tests import oracle, support
from tests.support import SAMPLE, codes

MISTAKES = [flags for flags in itertools.product([False, True], repeat=5) if any(flags)]
QUICK = Settings(no_intervals=True)


def miswritten(poses, opengl, centre, inverse, xyzw, position_first):
    matrices = np.array([pose.matrix() for pose in poses.values()])
    matrices = np.diag([1, -1, -1]) @ matrices if opengl else matrices
    turns = Rotation.from_matrix(matrices[:, :, :3])
    positions = -turns.inv().apply(matrices[:, :, 3]) if centre else matrices[:, :, 3]
    quaternions = np.roll((turns.inv() if inverse else turns).as_quat(), 0 if xyzw else 1, axis=1)
    rows = np.c_[positions, quaternions] if position_first else np.c_[quaternions, positions]
    return dict(zip(poses, rows, strict=True))


def advised(reference, submission):
    """Of two ways, the one for a reference that was read rightly."""
    try:
        warnings = evaluate(reference, submission, settings=QUICK).warnings
        advice = "".join(w.message for w in warnings if w.code in ("convention", "frame"))
    except InputError as error:
        assert error.finding.code == "quaternion_length"
        advice = str(error)
    flags = re.findall(r"--(convention|align) (\S+)", advice.partition(" if the reference")[0])
    return replace(QUICK, **dict(flags))


@pytest.fixture(scope="module")
def simulated():
    """The reference, the poses, and their summary's values."""
    reference = read_reference(SAMPLE / "ref")
    clean = evaluate(reference, SAMPLE / "precise.txt", settings=QUICK)
    return reference, oracle.read_poses(SAMPLE / "precise.txt"), clean.summary["value"].tolist()


@pytest.fixture(scope="module")
def published(real):
    poses = oracle.read_poses(real / "7scenes/estimates/heads_hloc.txt")
    return read_reference(real / "7scenes/reference/heads_test.txt"), dict(list(poses.items())[::5])


@pytest.mark.parametrize("mistake", MISTAKES)
def test_following_the_advice_gives_the_clean_score(mistake, simulated):
    reference, poses, clean = simulated
    wrong = miswritten(poses, *mistake)
    mended = evaluate(reference, wrong, settings=advised(reference, wrong))
    assert mended.summary["value"].tolist() == pytest.approx(clean)
    assert not mended.warnings


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_same_on_real_data(mistake, published):
    reference, poses = published
    wrong = miswritten(poses, *mistake)
    settings = advised(reference, wrong)
    errors = evaluate(reference, wrong, settings=settings).images["position_error"]
    assert (settings.align, (errors < 0.05).sum()) == (None, 200)


def test_another_frame_and_another_convention_together(rng):
    truth = support.random_poses(rng, 30)
    moved, _ = support.in_another_frame(support.disturbed(truth, rng))
    assert advised(truth, moved) == replace(QUICK, align="sim3")
    tum = miswritten(moved, False, True, True, True, True)
    assert advised(truth, tum) == replace(
        QUICK, align="sim3", convention="position-first,xyzw,cam-to-world"
    )


def test_a_wrong_flag_against_a_model_is_noticed():
    result = evaluate(SAMPLE / "ref", SAMPLE / "precise.txt", settings=Settings(convention="xyzw"))
    assert result.warnings[0].message.endswith("without --convention")


@pytest.mark.parametrize(
    ("given", "wanted"),
    [("convention", "--reference-convention"), ("reference_convention", "--convention")],
)
def test_words_for_one_of_two_like_files_are_advised_for_the_other(given, wanted, rng):
    truth = support.random_poses(rng, 30)
    files = (
        miswritten(poses, False, True, True, False, False)
        for poses in (truth, support.disturbed(truth, rng))
    )
    (warning,) = evaluate(*files, settings=Settings(**{given: "cam-to-world"})).warnings
    assert re.findall(r"with\w* --[\w-]+ [\w-]+", warning.message) == [
        f"with {wanted} cam-to-world"
    ]


def test_an_offset_far_from_the_origin_is_no_convention(rng):
    """Reading both files the other way round would make it look small."""
    truth = {
        name: simulation.rigid(Rotation.from_quat(rng.normal(size=4)), rng.normal([5e5, 4e6, 0], 5))
        for name in "abcdefghijkl"
    }
    assert "convention" not in codes(
        evaluate(truth, support.disturbed(truth, rng, 0.1, 50)).warnings
    )


@pytest.mark.parametrize("count", [1, 2, 3, 5, 10, 50])
def test_a_method_that_is_merely_bad_raises_no_alarm(count, rng):
    for degrees, distance in [(1, 0.1), (0.1, 3), (20, 1), (60, 10), (500, 100)] * 4:
        truth = support.random_poses(rng, count)
        result = evaluate(truth, support.disturbed(truth, rng, degrees, distance), settings=QUICK)
        assert not {"convention", "frame"} & set(codes(result.warnings))


def test_no_false_alarm_on_published_files(real):
    paths = list(real.glob("7scenes/estimates/*.txt"))
    assert len(paths) == 22
    references = read_reference(real / "7scenes/reference/{scene}_test.txt")
    for path in paths:
        reference = references[path.stem.split("_")[0]]
        result = evaluate(reference, path, settings=QUICK)
        assert codes(result.warnings) == (["loose_names"] if path.stem == "heads_ace" else [])
        assert result.counts["missing"] == 0


@pytest.mark.parametrize("mount", list(Rotation.create_group("O")[::6]))
def test_words_that_mimic_a_mount_but_bend_the_path_are_not_advised(mount, rng, tmp_path):
    """A robot on a floor turns about one axis, so that many readings give the same turns."""
    times = np.arange(100) / 10
    path = np.c_[20 + 5 * np.sin(times), 9 * np.cos(times / 2), 0 * times]
    turns = Rotation.from_euler("z", times[:, None])
    wobbles = Rotation.from_rotvec(rng.normal(0, 0.1, (100, 3)))
    drifting = path + np.cumsum(rng.normal(0, 0.3, (100, 3)), axis=0)
    files = [tmp_path / "truth.txt", tmp_path / "run.txt"]
    np.savetxt(files[0], np.c_[1e9 + times, path, turns.as_quat()])
    np.savetxt(files[1], np.c_[1e9 + times, drifting, (turns * mount * wobbles).as_quat()])
    settings = replace(QUICK, align="rigid")
    given = evaluate(*files, settings=settings)
    for words in re.findall(r"with --convention ([\w,-]+)", str(list(map(str, given.warnings)))):
        advised = evaluate(*files, settings=replace(settings, convention=words))
        assert advised.value("ate_rmse") < 2 * given.value("ate_rmse"), words
