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


def test_another_unit_is_named(tmp_path):
    times = 1.4e9 + np.arange(20)
    with pytest.raises(InputError, match="Its stamps seem to be milliseconds"):
        evaluate(tum(tmp_path / "a", times), tum(tmp_path / "b", 1000 * times))


def test_dropping_a_stretch_shows_in_the_coverage(tmp_path):
    reference, times = tum(tmp_path / "a", np.arange(0, 100.001, 0.01)), np.arange(0, 100.001, 0.1)
    kept = {"whole": times, "keyframes": times[::20], "holed": times[np.abs(times - 50) > 19.95]}
    result = compare(reference, {label: tum(tmp_path / label, own) for label, own in kept.items()})
    shares = {label: each.coverage_percent for label, each in result.evaluations.items()}
    assert shares == {"whole": 100, "keyframes": 100, "holed": 60}
    assert "unlike_coverage" in codes(result.warnings)
    assert {each.counts["missing"] for each in result.evaluations.values()} == {0}
    assert len(result.images) == sum(map(len, kept.values()))


def test_images_named_by_their_times_meet_a_trajectory(tmp_path):
    photos = {f"rgb/{t}.002.png": [0.8, 0, 0, -0.6, -0.28 * t, 0.96 * t, 0] for t in range(5)}
    result = evaluate(tum(tmp_path / "a", np.arange(9)), photos)
    assert (result.counts["queries"], result.value("ate_rmse")) == (5, pytest.approx(0, abs=1e-12))
