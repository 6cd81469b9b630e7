import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.output.plots import figures, paper
from tests.support import PROGRAM, SAMPLE, posebench

MAGIC = {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}


@pytest.mark.parametrize("suffix", MAGIC)
def test_a_fresh_process_without_a_display_draws_the_same_bytes(suffix, sample):
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    subprocess.run(
        [*PROGRAM, "eval", "ref", "rough.txt", "--plot", f"a.{suffix}"],
        check=True,
        env=environment,
        timeout=120,
    )
    posebench(f"eval ref rough.txt --plot b.{suffix}")
    assert Path(f"a.{suffix}").read_bytes().startswith(MAGIC[suffix])
    assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        "compare ref rough.txt incomplete.txt --uncertainty",
        "eval ref ref",
        "eval precise.txt rival.txt",
        "uncertainty ref",
        "uncertainty precise.txt",
        "align ref own_frame.txt",
        "align --point-pairs stereo_before.txt stereo_after.txt --estimator all",
    ],
)
def test_every_command_draws(command, sample):
    assert posebench(f"{command} --plot figure.PNG").exit_code == 0
    assert Path("figure.PNG").read_bytes().startswith(MAGIC["png"])


def test_the_curve_is_the_accuracy_and_the_floor_is_shaded():
    result = evaluate(
        SAMPLE / "ref", SAMPLE / "incomplete.txt", settings=Settings(uncertainty=True)
    )
    axes = paper.scores({"ours": result}).axes[0]
    thresholds, shown = axes.lines[0].get_data()
    errors = result.images["max_reproj_px"].to_numpy()
    assert shown == pytest.approx(100 * np.mean(errors < thresholds[:, None], axis=1))
    assert axes.patches[-1].get_bbox().x1 == pytest.approx(result.images["floor_px"].median())


def test_labels_stay_text():
    result, labels = (
        evaluate(SAMPLE / "ref", SAMPLE / "rough.txt"),
        [r"$\bad{$", "_hidden", "<b>", "夜"],
    )
    drawing = figures.to_bytes(lambda: paper.scores(dict.fromkeys(labels, result)), "svg").decode()
    assert all(text in drawing for text in (r"$\bad{$", "_hidden", "&lt;b&gt;"))
