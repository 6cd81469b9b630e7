from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from posebench_cli.geometry.cameras import Camera
from posebench_cli.points.sources import SOURCES, view_of
from tests import support
from tests.points.scenes import AT_ORIGIN, cloud_of, kitchen_errors, supply_of


def shifted(*translation):
    return np.column_stack([np.eye(3), translation])


def test_real_errors_agree_with_the_published_definition(real):
    errors, expected = kitchen_errors(real, "virtual")
    assert_allclose(errors[:, 1], expected["virtual_mean_px"], atol=1e-5, rtol=0)


def test_a_sideways_shift_in_closed_form():
    view = view_of(supply_of(AT_ORIGIN, support.camera()), 0, "virtual")
    shifts_px = 500 * 0.1 / np.linspace(1.8, 3.6, 7)
    assert view.errors_px(shifted(0.1, 0, 0)) == pytest.approx((shifts_px.max(), shifts_px.mean()))
    assert (view.num_points, view.median_depth) == (196, pytest.approx(2.7))


def test_projections_are_clamped_but_a_point_behind_the_estimate_fails():
    view = view_of(supply_of(AT_ORIGIN, support.camera()), 0, "virtual")
    assert view.errors_px(shifted(100, 0, 0)) == pytest.approx((750, 500))
    assert view.errors_px(shifted(0, 0, -1.9)) == (np.inf, np.inf)


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.NAME)
def test_no_source_has_a_view_without_a_camera(source, tmp_path):
    supply = supply_of(AT_ORIGIN, support.camera(), cloud_of([(0, 0, 1)]), depth_folder=tmp_path)
    assert view_of(replace(supply, cameras=[None]), 0, source.NAME) is None


def test_an_image_of_unknown_size_has_nothing_to_clamp_to():
    sizeless = Camera("SIMPLE_PINHOLE", 0, 0, (500, 0, 0))
    supply = replace(supply_of(AT_ORIGIN, support.camera()), cameras=[sizeless])
    assert view_of(supply, 0, "virtual") is None
