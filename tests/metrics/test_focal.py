import pytest

from posebench_cli import InputError, Settings, evaluate
from tests.support import IDENTITY, one_view

POINTS = [(1, 0, 5), (0, 0.5, 5)]


@pytest.fixture
def reference(tmp_path):
    return one_view(tmp_path / "ref", "SIMPLE_PINHOLE 1000 800 500 500 400", POINTS)


def test_another_focal_length_is_told_and_counts_only_on_request(reference, tmp_path):
    longer = one_view(tmp_path / "own", "SIMPLE_PINHOLE 500 400 500 250 200", POINTS)
    plain, own = (
        evaluate(reference, longer, settings=Settings(own_cameras=b)) for b in (False, True)
    )
    assert (plain.value("median_reproj_px"), plain.value("median_focal_error")) == (0, 100)
    assert "differ from the reference's, by 100 %" in plain.remarks[-1]
    assert own.images.loc[0, ["max_reproj_px", "mean_reproj_px", "focal_error"]].tolist() == [
        100,
        75,
        100,
    ]
    assert "|own-cameras|" in own.signature


def test_the_same_camera_at_another_size_is_the_same(reference, tmp_path):
    halved = one_view(tmp_path / "own", "SIMPLE_PINHOLE 500 400 250 250 200", POINTS)
    result = evaluate(reference, halved, settings=Settings(own_cameras=True))
    assert (result.value("median_reproj_px"), result.value("median_focal_error")) == (0, 0)


def test_a_list_has_no_cameras(reference):
    assert "focal_error" not in evaluate(reference, {"a.jpg": IDENTITY}).images
    with pytest.raises(InputError, match="--own-cameras"):
        evaluate(reference, {"a.jpg": IDENTITY}, settings=Settings(own_cameras=True))
