from pathlib import Path

import numpy as np
import pytest

from posebench_cli import Settings, reference_uncertainty
from tests.support import SAMPLE


def test_the_quantiles_of_the_floors():
    result = reference_uncertainty(SAMPLE / "ref", settings=Settings(resamples=50))
    (row,) = result.summary.query("group == 'night' and metric == 'floor_px'").to_dict("records")
    floors = result.images.query("group == 'night'")["floor_px"]
    found = [row[key] for key in ("n", "min", "median", "q75", "q95", "max")]
    assert found == pytest.approx([30, *np.percentile(floors, [0, 50, 75, 95, 100])])


def test_each_scene_is_a_group(sample):
    for scene in "ab":
        Path(f"{scene}_ref").symlink_to("ref")
    settings, queries = Settings(resamples=20), {"some": ["day/001.jpg", "night/001.jpg"]}
    one, both = (
        reference_uncertainty(x, queries=queries, settings=settings) for x in ("ref", "{scene}_ref")
    )
    assert both.images["group"].tolist() == ["a", "a", "b", "b"]
    assert both.images["floor_px"].tolist() == 2 * one.images["floor_px"].tolist()
