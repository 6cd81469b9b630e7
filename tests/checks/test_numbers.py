from dataclasses import replace

import numpy as np
import pytest

from posebench_cli import InputError, Settings, check, evaluate
from posebench_cli.checks import suite
from posebench_cli.scoring.load.matched_scenes import load
from sample_data import simulation
from tests import support
from tests.support import codes


@pytest.fixture
def rows(rng):
    poses = support.random_poses(rng, 30)
    return {name: np.array(simulation.pose_numbers(pose)) for name, pose in poses.items()}


def lengthened(rows, factor, count=None):
    chosen = list(rows)[:count]
    return rows | {name: rows[name] * np.repeat([factor, 1], [4, 3]) for name in chosen}


@pytest.mark.parametrize("factor", [0.5, 1.05, 30])
@pytest.mark.parametrize("side", [0, 1])
def test_mostly_long_quaternions_are_refused_on_either_side(side, factor, rows):
    sides = [rows, rows]
    sides[side] = lengthened(rows, factor, 16)
    with pytest.raises(InputError, match=r"far from unit length.*normalise them"):
        evaluate(*sides)
    assert codes(check(*sides[::-1]).faults) == ["quaternion_length"]


def test_a_few_long_quaternions_are_scored_with_a_warning(rows):
    result = evaluate(rows, lengthened(rows, 2, 14))
    assert codes(result.warnings) == ["quaternion_length"]
    assert result.images["rotation_error_deg"].max() < 1e-9


@pytest.mark.parametrize("decimals", [1, 2, 3, 6])
def test_rounded_quaternions_are_scored(decimals, rows):
    rounded = {name: np.round(row, decimals) for name, row in rows.items()}
    assert set(codes(evaluate(rows, rounded).warnings)) <= {"digits"}


def test_a_needless_position_first_is_named(rows):
    with pytest.raises(InputError, match="Take position-first out of --reference-convention"):
        evaluate(rows, rows, settings=Settings(reference_convention="position-first"))


@pytest.mark.parametrize("side", ["reference", "submission"])
def test_placeholder_rotations_are_not_judged(side, rows):
    opengl = Settings(convention="opengl")
    (scene,) = load(rows, [rows], None, opengl)
    (run,) = scene.runs
    assert codes(suite.of_agreement(scene, run, opengl)) == ["convention"]
    if side == "reference":
        scene = replace(scene, reference=replace(scene.reference, has_orientations=False))
    else:
        run = replace(run, submission=replace(run.submission, has_orientations=False))
    assert not suite.of_agreement(scene, run, opengl)
