"""Renaming or reordering scenes, methods or runs changes no number."""

import pytest

from posebench_cli import Settings, compare
from tests.laws import world

SCENES = range(3)
METHODS = range(3)
RUNS = range(3)
SETTINGS = {
    "localiser": (world.write_list, {}),
    "medians": (world.write_list, {"over_runs": "median"}),
    "reconstruction": (world.write_list, {"pairs": "vggt"}),
    "trajectory": (world.write_tum, {"align": "rigid"}),
}


def numbers(folder, writer, settings, scene_names, method_names, order):
    """By the scenes' and methods' own numbers, whatever they are called and wherever they stand."""
    for scene in SCENES:
        writer(world.TRUTH, folder / f"ref/{scene_names[scene]}.txt")
    methods = {}
    for method in order(METHODS):
        label = method_names[method]
        methods[label] = [str(folder / f"{label}/{run}/{{scene}}.txt") for run in order(RUNS)]
        for run in RUNS:
            for scene in SCENES:
                poses = world.estimates(100 * method + 10 * run + scene)
                kept = dict(list(poses.items())[(method + run) % 3 :])
                writer(kept, folder / f"{label}/{run}/{scene_names[scene]}.txt")
    result = compare(str(folder / "ref/{scene}.txt"), methods, settings=Settings(**settings))

    own = {
        name: str(index)
        for names in (scene_names, method_names)
        for index, name in enumerate(names)
    }
    summary = result.summary.replace(own).set_index(["method", "group", "metric"])
    pairs = result.pairs.replace(own)
    is_turned = pairs["a"] > pairs["b"]
    turned = pairs.assign(
        a=pairs["b"],
        b=pairs["a"],
        difference=-pairs["difference"],
        low=-pairs["high"],
        high=-pairs["low"],
        closer_percent=pairs["farther_percent"],
        farther_percent=pairs["closer_percent"],
    )
    pairs[is_turned] = turned[is_turned]
    pairs = pairs.set_index(["a", "b", "group", "metric"])
    return [table.sort_index().to_numpy(float) for table in (summary, pairs)]


@pytest.mark.parametrize("kind", SETTINGS)
def test_no_number_changes(kind, tmp_path):
    first = numbers(tmp_path / "1", *SETTINGS[kind], "pqr", "abc", list)
    second = numbers(tmp_path / "2", *SETTINGS[kind], "rpq", "zxy", reversed)
    for table, other in zip(first, second, strict=True):
        assert other == pytest.approx(table, rel=1e-6, abs=1e-9, nan_ok=True)
