import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posebench_cli import InputError, Settings, compare, evaluate
from posebench_cli.matching import by_time
from tests.support import codes

STAMPS = st.lists(st.integers(0, 60), min_size=1, max_size=20).map(lambda x: np.array(x) / 4)


def tum(path, times, offset_s=0):
    """A camera that moves along x at unit speed, so that a wrong match shows as an error."""
    path.write_text("".join(f"{t + offset_s:.9f} {t:.9f} 0 0 0 0 0.6 0.8\n" for t in times))
    return path


@given(STAMPS, STAMPS, st.sampled_from([0, 0.25, 1]))
def test_each_stamp_takes_the_nearest_and_a_tie_the_earlier(stamps, among, most):
    best = [min(range(len(among)), key=lambda j: (abs(among[j] - t), among[j])) for t in stamps]
    expected = [(i, j) for i, j in enumerate(best) if abs(among[j] - stamps[i]) <= most]
    assert list(zip(*by_time.nearest(stamps, among, most), strict=True)) == expected


def test_the_shorter_side_chooses(tmp_path):
    dense, sparse = (
        tum(tmp_path / "a", np.arange(0, 10, 0.005)),
        tum(tmp_path / "b", np.arange(0.001, 10, 0.1)),
    )
    for sides in ((dense, sparse), (sparse, dense)):
        result = evaluate(*sides)
        assert (result.counts["queries"], result.counts["missing"]) == (100, 0)
        assert result.value("ate_rmse") == pytest.approx(0.001)


def test_repeated_stamps_each_count(tmp_path):
    result = evaluate(tum(tmp_path / "a", np.arange(9)), tum(tmp_path / "b", [1, 2, 2, 3]))
    assert result.counts == {"queries": 4, "missing": 0, "invalid": 0, "extra": 0}


def test_the_offset_shifts_the_submission_and_shows_in_the_signature(tmp_path):
    sides = tum(tmp_path / "a", np.arange(20)), tum(tmp_path / "b", np.arange(20), 1000)
    with pytest.raises(InputError, match=r"clocks differ.* -1000 to --time-offset"):
        evaluate(*sides)
    result = evaluate(*sides, settings=Settings(time_offset=-1000, max_time_diff=0.02))
    assert (result.value("ate_rmse"), "|time:0.02,-1000|" in result.signature) == (0, True)


def stamped(path, times_s, per_s, start_s, header=""):
    lines = (f"{(start_s + t) * per_s:.6f} {t:.9f} 0 0 0 0 0.6 0.8\n" for t in times_s)
    path.write_text(header + "".join(lines))
    return path


@pytest.mark.parametrize("start_s", [0, 1500, 1.4e9])
@pytest.mark.parametrize("own_per_s", [1, 1e3, 1e6, 1e9])
@pytest.mark.parametrize("per_s", [1, 1e3, 1e6, 1e9])
def test_any_unit_on_either_side(per_s, own_per_s, start_s, tmp_path):
    reference = stamped(tmp_path / "a", np.arange(0, 6, 0.005), per_s, start_s)
    submission = stamped(tmp_path / "b", np.arange(1.002, 5, 0.05), own_per_s, start_s)
    result = evaluate(reference, submission)
    assert len(result.images) == 80
    assert result.value("ate_rmse") == pytest.approx(0.002)


def test_keyframes_that_are_stamped_by_their_index_are_not_milliseconds(tmp_path):
    result = evaluate(tum(tmp_path / "a", range(300)), tum(tmp_path / "b", range(0, 300, 20)))
    assert (len(result.images), result.value("ate_rmse")) == (15, 0)


def test_a_unit_that_nothing_tells_is_asked_for_and_a_header_answers(tmp_path):
    times = np.arange(0, 1, 0.005)
    submission = stamped(tmp_path / "b", times + 0.001, 1e3, 0)
    with pytest.raises(InputError, match="may be seconds or milliseconds"):
        evaluate(stamped(tmp_path / "a", times, 1e3, 0), submission)
    reference = stamped(tmp_path / "a", times, 1e3, 0, "# timestamp[ms] tx ty tz qx qy qz qw\n")
    assert evaluate(reference, submission).value("ate_rmse") == pytest.approx(0.001)


@pytest.mark.parametrize("setting", [{"time_offset": 0.25}, {"max_time_diff": 0.5}])
def test_clock_options_are_refused_without_stamps(setting):
    poses = {"a.jpg": [1, 0, 0, 0, 0, 0, 0]}
    with pytest.raises(InputError, match="has no effect"):
        evaluate(poses, poses, settings=Settings(**setting))


def test_dropping_a_stretch_shows_in_the_coverage(tmp_path):
    reference, times = tum(tmp_path / "a", np.arange(0, 100.001, 0.01)), np.arange(0, 100.001, 0.1)
    kept = {"whole": times, "keyframes": times[::20], "holed": times[np.abs(times - 50) > 19.95]}
    result = compare(reference, {label: tum(tmp_path / label, own) for label, own in kept.items()})
    shares = {label: each.coverage_percent for label, each in result.methods.items()}
    assert shares == {"whole": 100, "keyframes": 100, "holed": 60.1}  # 602 of 1,001 frames
    assert "unlike_coverage" in codes(result.warnings)
    assert {each.counts["missing"] for each in result.evaluations.values()} == {0}
    assert len(result.images) == sum(map(len, kept.values()))


def test_images_named_by_their_times_meet_a_trajectory(tmp_path):
    photos = {f"rgb/{t}.002.png": [0.8, 0, 0, -0.6, -0.28 * t, 0.96 * t, 0] for t in range(5)}
    result = evaluate(tum(tmp_path / "a", np.arange(9)), photos)
    assert (result.counts["queries"], result.value("ate_rmse")) == (5, pytest.approx(0, abs=1e-12))


def test_clocks_that_match_only_in_stretches_are_refused(tmp_path):
    """The reference's stamps slide past the run's, and meet them only at the start and the end."""
    reference = tum(tmp_path / "a", np.arange(200) * 0.3005)
    submission = tum(tmp_path / "b", np.arange(600) / 10)
    with pytest.raises(InputError, match=r"159 stamps in a row have no partner.*--interpolate"):
        evaluate(reference, submission)
    for remedy in ({"interpolate": True}, {"max_time_diff": 0.05}):
        result = evaluate(reference, submission, settings=Settings(**remedy))
        assert result.value("coverage") > 99


def test_stamps_that_miss_each_other_at_random_are_no_fault(rng, tmp_path):
    reference = tum(tmp_path / "a", np.arange(600) / 10)
    submission = tum(tmp_path / "b", np.sort(rng.uniform(0, 60, 200)))
    assert 20 < len(evaluate(reference, submission).images) < 60
