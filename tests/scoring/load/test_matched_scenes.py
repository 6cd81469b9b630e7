"""What loading says of a list as the reference, on the simulated sample."""

import pytest

from posebench_cli import Settings
from posebench_cli.scoring.load.matched_scenes import load
from tests.support import SAMPLE, codes


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ["swapped"]),
        ({"own_cameras": True}, []),
        ({"camera": "SIMPLE_PINHOLE 640 480 525 320 240"}, []),
        ({"map": SAMPLE / "ref"}, []),
    ],
)
def test_a_list_against_a_model_seems_swapped_unless_the_options_mean_it(given, expected):
    (scene,) = load(SAMPLE / "precise.txt", [SAMPLE / "ref"], None, Settings(**given))
    assert codes(scene.warnings) == expected
