import pytest

from posebench_cli import Settings, evaluate
from tests.support import one_view


@pytest.mark.parametrize(("error", "pixels"), [("max", 25), ("mean", 15)])
def test_the_chosen_error_feeds_every_pixel_metric(error, pixels, tmp_path):
    one_view(tmp_path, "SIMPLE_PINHOLE 1000 800 500 500 400", [(0, 0, 2), (0, 0, 10)])
    result = evaluate(
        tmp_path, {"a.jpg": [1, 0, 0, 0, 0.1, 0, 0]}, settings=Settings(pixel_error=error)
    )
    found = [result.value(name) for name in ("median_reproj_px", "auc@100", "reproj@20")]
    assert found == pytest.approx([pixels, 100 - pixels, 100 * (pixels < 20)])


def test_a_fallback_to_visible_points_is_stated(tmp_path):
    one_view(tmp_path, "SIMPLE_PINHOLE 1000 800 500 500 400", [(0, 0, 2)], observed=False)
    result = evaluate(tmp_path, tmp_path)
    assert "|points:visible|" in result.signature
    assert "Visible points stand in for 1 image with no observations." in result.first.remarks
