import re
import shutil
import subprocess
from pathlib import Path

import pytest

from posebench_cli import Settings, compare, evaluate
from posebench_cli.output.tables import scores
from tests.support import SAMPLE, posebench, shifted

HOSTILE = r"[a|b] <i>*x*</i> $_{%}#&~^\input λ≤2 é ł 中"
NAMES = {HOSTILE: "precise", "rival": "rival", "rough": "rough"}
SCENES = ["chess", "fire", "heads", "office", "pumpkin", "redkitchen", "stairs"]


@pytest.fixture(scope="module")
def comparison():
    return compare(SAMPLE / "ref", {label: SAMPLE / f"{name}.txt" for label, name in NAMES.items()})


def over_scenes(folder, scenes, methods, **settings):
    """In the k-th scene, a method's every pose is k times its own distance off."""
    for k, scene in enumerate(scenes, 1):
        for index, distance in enumerate([0, *methods.values()]):
            poses = shifted([k * distance] * 30)
            lines = (f"{name} 0 0 0 1 {x} {y} {z}" for name, (*_, x, y, z) in poses.items())
            (folder / f"{index}").mkdir(exist_ok=True)
            (folder / f"{index}/{scene}.txt").write_text("\n".join(lines))
    paths = {label: folder / f"{index}/{{scene}}.txt" for index, label in enumerate(methods, 1)}
    return compare(folder / "0/{scene}.txt", paths, settings=Settings(**settings))


def cells(line):
    return re.split(r" {2,}", line.strip())


def test_one_method_has_every_number_and_a_sentence_within_eighty_columns(sample):
    text, result = posebench("eval ref precise.txt").stdout, evaluate("ref", "precise.txt")
    accuracies, errors, sentences, _ = text.split("\n\n")
    head, first, *_ = accuracies.splitlines()
    assert cells(head) == ["group", "day", "night", "all"]
    by_group = [f"{result.value('auc@100', group):.1f}" for group in cells(head)[1:]]
    assert re.findall(r"([\d.]+) \[", first) == by_group
    assert sentences.startswith("auc@100: the accuracy")
    assert all(metric.name in accuracies + errors for metric in result.metrics)
    assert max(map(len, f"{accuracies}\n{errors}".splitlines())) <= 80


def test_a_screen_gets_wrapped_sentences(comparison):
    *lines, _ = scores.render(comparison, metrics=["auc@100"], screen_width=90).splitlines()
    assert "ahead of rival. The lead is not significant" in " ".join(" ".join(lines).split())
    assert max(map(len, lines[10:])) <= 90


def test_the_table_marks_the_best_and_those_not_significantly_worse(comparison):
    lines = scores.render(comparison, metrics=["auc@100"]).splitlines()
    assert [re.search(r"\d(.) \[", line)[1] for line in lines[7:10]] == ["*", "~", " "]
    assert lines[-1] == comparison.signature


def test_runs_show_their_deviation():
    result = evaluate(shifted([0] * 10), [shifted([9] * k + [0] * (10 - k)) for k in (1, 3, 5)])
    assert re.search(r"pose@5/10 +70.0 ± 20.0 %", scores.render(result))
    assert "| 70.0 ± 20.0 |" in scores.render(result, "markdown", is_wide=True)


def test_a_baseline_shows_each_difference_with_its_interval():
    methods = {"worse": shifted([9, 0] * 10), "base": shifted([0] * 20)}
    result = compare(methods["base"], methods, baseline="base")
    test = result.pairs.query("metric == 'pose@0.25/2'").iloc[0]
    difference = f"-50.0 [{test['low']:.1f}, {test['high']:.1f}]"
    for options in ({"metrics": ["pose@0.25/2"]}, {"is_wide": True}):
        _, worse, base = scores.render(result, **options).splitlines()[:3]
        assert (worse.startswith("worse"), difference in worse, base.startswith("base")) == (
            True,
        ) * 3


def test_without_intervals_there_are_no_brackets_or_tests(sample):
    text = posebench("compare ref rival.txt precise.txt --no-intervals").stdout
    assert [word for word in ("[", "~", "p =", "eff.", "nan") if word in text] == []


def test_the_wide_table_keeps_the_given_order_and_the_benchmarks_units(tmp_path):
    result = over_scenes(
        tmp_path, ["chess", "stairs"], {"far": 0.03, "near": 0.012}, benchmark="7scenes"
    )
    assert list(
        map(cells, scores.render(result, is_wide=True).replace("*", "").splitlines()[:3])
    ) == [
        ["Method", "Chess", "Stairs", "Average", "5 cm/5°", "2 cm/2°"],
        ["far", "3.0/0.00", "6.0/0.00", "4.5/0.00", "50.0", "0.0"],
        ["near", "1.2/0.00", "2.4/0.00", "1.8/0.00", "100.0", "50.0"],
    ]
    assert "| near | **1.2**/**0.00** |" in scores.render(result, "markdown", is_wide=True)
    chosen = scores.render(result, metrics=["pose@0.02/2", "median_position_error"], is_wide=True)
    assert cells(chosen.splitlines()[1]) == ["far", "0.0/3.0", "0.0*/6.0", "0.0/4.5"]


def test_aachens_cells_have_three_recalls(sample):
    head, row = posebench("eval ref precise.txt --benchmark aachen --wide").stdout.splitlines()[:2]
    result = evaluate("ref", "precise.txt")
    night = "/".join(
        f"{result.value(f'pose@{t}', 'night'):.1f}" for t in ("0.25/2", "0.5/5", "5/10")
    )
    assert (cells(head), cells(row)[::2]) == (["Method", "Day", "Night", "All"], ["precise", night])


@pytest.mark.parametrize(("is_wide", "columns"), [(False, 15), (True, 6)])
def test_markdown_keeps_labels_as_text(is_wide, columns, comparison):
    text = scores.render(comparison, "markdown", is_wide=is_wide)
    rows = [re.split(r"(?<!\\)\|", line) for line in text.splitlines() if line.startswith("|")]
    assert {len(row) for row in rows} == {columns}
    assert "<i>" not in text
    assert f"**{comparison.evaluations[HOSTILE].value('auc@100'):.1f}**" in text


@pytest.mark.parametrize(("is_wide", "columns"), [(False, 13), (True, 4)])
def test_latex_keeps_labels_as_text_and_explains_its_marks(is_wide, columns, comparison):
    text = scores.render(comparison, "latex", is_wide=is_wide)
    rows = [line for line in text.splitlines() if line.endswith(r"\\")]
    assert {len(re.findall(r"(?<!\\)&", row)) + 1 for row in rows} == {columns}
    assert (text.isascii(), r"\input" in text, "underline" in text, "_" in rows[0]) == (
        True,
        False,
        False,
        False,
    )
    assert rf"\textbf{{{comparison.evaluations[HOSTILE].value('auc@100'):.1f}}}" in text
    assert rf"{comparison.evaluations['rival'].value('auc@100'):.1f}$^\dagger$" in text
    assert r"$^\dagger$: not significantly worse" in text


def compiled(table, folder, more_packages=""):
    """pdfLaTeX's log."""
    preamble = rf"\documentclass[twocolumn]{{article}}\usepackage{{booktabs{more_packages}}}"
    (folder / "t.tex").write_text(rf"{preamble}\begin{{document}}Text.{table}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "t.tex"]
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
class TestLatex:
    @pytest.mark.parametrize("is_wide", [False, True])
    def test_any_label_compiles(self, is_wide, comparison, tmp_path):
        assert "t.pdf" in compiled(scores.render(comparison, "latex", is_wide=is_wide), tmp_path)

    @pytest.mark.parametrize(
        ("scenes", "more"), [(SCENES, ""), ([f"Room{i}" for i in range(14)], ",graphicx")]
    )
    def test_the_wide_table_fits_the_page_in_one_piece(self, scenes, more, tmp_path):
        methods = {"Ours (λ≤2)": 0.0312, "Active Search": 0.0313, "DSAC* RGB-D": 0.09}
        table = scores.render(
            over_scenes(tmp_path, scenes, methods, benchmark="7scenes"), "latex", is_wide=True
        )
        assert (table.count("toprule"), "Overfull" in compiled(table, tmp_path, more)) == (1, False)
        assert "t.pdf" in compiled(table, tmp_path)


def test_names_cannot_drive_the_terminal(sample):
    Path("odd.txt").write_text("\x1b[2J.jpg 1 0 0 0 0 0 0\n")
    for command in (
        "eval ref odd.txt",
        "check ref odd.txt",
        "compare ref '\x1b[2J=rough.txt' rival.txt",
    ):
        assert r"\x1b[2J" in posebench(command).output


def test_a_single_scene_stands_for_all(tmp_path):
    result = over_scenes(tmp_path, ["hall"], {"far": 0.3, "near": 0.1})
    table = scores.render(result, metrics=["pose@0.25/2"]).split("\n\n")[0]
    head, first, second = map(cells, table.splitlines())
    assert (head[:2], first[:2], second[0]) == (["group", "method"], ["hall (all)", "near"], "far")


def test_a_single_scene_keeps_its_difference_from_the_baseline(tmp_path):
    over_scenes(tmp_path, ["hall"], {"far": 0.3, "near": 0.1})
    reference, far, near = (tmp_path / f"{index}/{{scene}}.txt" for index in range(3))
    result = compare(reference, {"far": far, "near": near}, baseline="far")
    near_row = scores.render(result, is_wide=True).splitlines()[2]
    assert cells(near_row)[-1].startswith("+100.0 [")


def test_a_comparison_of_one_method_prints_as_its_evaluation(sample):
    assert posebench("compare ref rough.txt").stdout == posebench("eval ref rough.txt").stdout


@pytest.mark.parametrize("inputs", ["drive/truth.txt drive/run1.txt", "{scene}.gt {scene}.run"])
def test_a_secret_trajectorys_wide_table_has_the_coverage(inputs, sample):
    for scene in "ab":
        shutil.copy("drive/truth.txt", f"{scene}.gt")
        shutil.copy("drive/run1.txt", f"{scene}.run")
    text = posebench(f"eval {inputs} --summary-only --wide").stdout
    assert re.search(r"^Method +Coverage|cell has .*the coverage", text, re.MULTILINE)
    first_row = text.splitlines()[1]
    assert "100.0" in first_row


@pytest.mark.parametrize("model", ["rigid", "yaw"])
def test_a_scale_that_is_not_fitted_names_its_model(model, sample):
    text = posebench(f"align ref precise.txt --model {model} --resamples 20").stdout
    assert re.search(rf"scale +1 \({model}\)", text)
