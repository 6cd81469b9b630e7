"""Simulated poses in every layout and convention, on one side and on both, through the command.

Each run gives the true score, or a warning whose flags give it, or exits with 2.
With `POSEBENCH_FUZZ_EXAMPLES` set, every layout meets every convention, and more pairs are tried.
"""

import io
import itertools
import json
import os
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli.settings.column_words import MATRIX
from tests.support import posebench

IS_THOROUGH = "POSEBENCH_FUZZ_EXAMPLES" in os.environ
COUNT = 12
DISTANCE = 0.02
DEGREES = 0.5
LIST_LAYOUTS = ("list", "count", "header")
TITLED = ("count", "header", "3x4", "4x4")
WORDS = ("position-first", "xyzw", "centre", "inverse-rotation", "opengl")
CONVENTIONS = [words for count in range(6) for words in itertools.combinations(WORDS, count)]
INVERTED = ("centre", "inverse-rotation")
TUM = ("position-first", "xyzw", *INVERTED)


class Form(NamedTuple):
    layout: str
    words: tuple[str, ...]

    @property
    def unstated(self):
        """The words in which the file departs from what its layout says."""
        usual = {"TUM": TUM, "KITTI": INVERTED, "LaMAR": INVERTED}.get(self.layout, ())
        orders = WORDS[:2] if self.layout in (*TITLED, "KITTI") else ()
        return set(self.words).symmetric_difference(usual) - set(orders)


FORMS = [
    *(Form(layout, words) for layout in LIST_LAYOUTS for words in CONVENTIONS),
    *(Form(layout, words) for layout in ("3x4", "4x4", "KITTI") for words in ((), INVERTED)),
    *(Form(layout, (*INVERTED, "opengl")) for layout in ("3x4", "4x4", "KITTI")),
    Form("TUM", TUM),
    Form("TUM", WORDS[:2]),
    Form("LaMAR", INVERTED),
    Form("LaMAR", ()),
]
PLAIN = Form("list", ())
STANDARD = [form for form in FORMS if not form.unstated]


def scene(rng):
    """Rotations `cam_from_world` and centres, true and estimated. Some scenes hardly turn."""
    turns = Rotation.from_rotvec(rng.normal(size=(COUNT, 3)) * rng.choice([0.3, 2]))
    centres = rng.normal(rng.choice([0, 30]), 3, (COUNT, 3))
    axes, ways = (
        each / np.linalg.norm(each, axis=1)[:, None] for each in rng.normal(size=(2, COUNT, 3))
    )
    errors = Rotation.from_rotvec(axes * DEGREES, degrees=True)
    return (turns, centres), (errors * turns, centres + DISTANCE * ways)


def write(path, form, turns, centres):
    layout, words = form
    if "opengl" in words:
        turns = Rotation.from_euler("x", np.pi) * turns
    positions = centres if "centre" in words else -turns.apply(centres)
    turns = turns.inv() if "inverse-rotation" in words else turns
    table = pd.DataFrame(turns.as_quat(), columns=["qx", "qy", "qz", "qw"])
    table = table if "xyzw" in words else table[["qw", "qx", "qy", "qz"]]
    parts = [table, pd.DataFrame(positions, columns=["tx", "ty", "tz"])]
    table = pd.concat(parts[::-1] if "position-first" in words else parts, axis=1)
    if layout in ("3x4", "4x4", "KITTI"):
        rows = np.dstack([turns.as_matrix(), positions]).reshape(COUNT, 12)
        table = pd.DataFrame(np.c_[rows, [[0, 0, 0, 1]] * COUNT] if layout == "4x4" else rows)
        table = table.rename(columns=dict(enumerate([*MATRIX, "a", "b", "c", "d"])))
    frames = np.arange(COUNT) + 100
    names = {"name": [f"phone/{frame}.jpg" for frame in frames]}
    leading = {
        "count": names | {"inliers": frames * 37 % 500},
        "TUM": {"timestamp": frames},
        "LaMAR": {"timestamp": frames, "device_id": "phone"},
        "KITTI": {},
    }.get(layout, names)
    table = pd.concat([pd.DataFrame(leading), table], axis=1)
    separator = "," if layout in ("header", "LaMAR") else " "
    table.to_csv(path, sep=separator, header=layout in TITLED, index=False)


def run(flags):
    """Whether every image has its true errors, and the advice. None if the files are refused."""
    done = posebench(f"eval ref.txt est.txt --no-intervals --json out.json --csv - {flags}")
    if done.exit_code:
        assert done.exit_code == 2, done.output
        return None
    errors = pd.read_csv(io.StringIO(done.stdout))[["position_error", "rotation_error_deg"]]
    is_true = len(errors) == COUNT and np.allclose(errors, [DISTANCE, DEGREES])
    with open("out.json") as stream:  # noqa: PTH123
        warnings = json.load(stream)["warnings"]
    return is_true, " ".join(w["message"] for w in warnings if w["code"] in ("convention", "frame"))


def flags_in(advice):
    return " ".join(re.findall(r"--(?:(?:reference-)?convention|align) [\w,-]*\w", advice))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(reference, submission, seed):
        truth, estimate = scene(np.random.default_rng(seed))
        write("ref.txt", reference, *truth)
        write("est.txt", submission, *estimate)

    return make


def cases(references, submissions, count):
    rng = np.random.default_rng(len(references))
    pairs = list(itertools.product(references, submissions))
    return [
        pytest.param(*pairs[seed], seed, id=f"{pairs[seed]}")
        for seed in rng.permutation(len(pairs))[: 5 * count if IS_THOROUGH else count]
    ]


def forms_by_side():
    """Each side meets every convention and every layout. The layouts of lists take turns."""
    for shift, side in enumerate(["submission", "reference"]):
        for form in FORMS:
            turn = (CONVENTIONS.index(form.words) + shift) % len(LIST_LAYOUTS)
            if IS_THOROUGH or form.layout not in LIST_LAYOUTS or form.layout == LIST_LAYOUTS[turn]:
                yield side, form


@pytest.mark.parametrize(("side", "form"), list(forms_by_side()), ids=str)
def test_one_side_in_any_form(side, form, files):
    seed = FORMS.index(form)
    other = PLAIN if seed % 2 else STANDARD[seed % len(STANDARD)]
    files(*((other, form) if side == "submission" else (form, other)), seed)
    if (result := run("")) is None:
        assert "position-first" in form.unstated
        if side == "submission":
            assert run(flags_in(posebench("eval ref.txt est.txt").stderr)) == (True, "")
        return
    is_true, advice = result
    assert is_true == (not advice) == (not form.unstated), advice
    if advice:
        ways = advice.split(" if the reference was read rightly, or ")
        assert run(flags_in(ways[0 if side == "submission" else -1])) == (True, ""), advice


@pytest.mark.parametrize(("reference", "submission", "seed"), cases(STANDARD, STANDARD, 12))
def test_both_sides_as_their_layouts_say(reference, submission, seed, files):
    files(reference, submission, seed)
    assert run("") == (True, "")


UNSTATED = [form for form in FORMS if form.unstated and "position-first" not in form.unstated]


@pytest.mark.parametrize(("reference", "submission", "seed"), cases(UNSTATED, UNSTATED, 12))
def test_both_sides_in_other_conventions(reference, submission, seed, files):
    """Only what the two files share cannot be told."""

    def spelled(form):
        words = form.unstated & set(form.words)
        words |= {"world-to-cam"} if form.unstated - set(form.words) else set()
        if form.layout in TITLED and "xyzw" in form.words:
            words |= {"xyzw"}
        return ",".join(words)

    files(reference, submission, seed)
    assert run("")[1] or reference.unstated == submission.unstated
    own, other = (
        f"--convention {spelled(submission)}",
        f"--reference-convention {spelled(reference)}",
    )
    for told in (own, other):
        is_true, advice = run(told)
        assert not is_true
        assert "without" not in advice
        assert run(f"{told} {flags_in(advice)}") == (True, ""), advice
