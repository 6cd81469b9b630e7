import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from posebench_cli import compare, evaluate
from posebench_cli.output import exports
from posebench_cli.output.tables import scores
from tests.support import IDENTITY, SAMPLE, document, posebench

HOSTILE = r"[a|b] <i>*x*</i> $_{%}#&~^\input"


@pytest.fixture(scope="module")
def comparison():
    labels = {HOSTILE: "precise", "rival": "rival", "rough": "rough"}
    return compare(
        SAMPLE / "ref", {label: SAMPLE / f"{name}.txt" for label, name in labels.items()}
    )


def test_the_table_marks_the_best_and_those_not_significantly_worse(comparison):
    lines = scores.render(comparison, metrics=["auc@100"]).splitlines()
    assert [re.search(r"\d(.) \[", line)[1] for line in lines[7:10]] == ["*", "~", " "]
    assert "cannot tell it from rival" in lines[-3]
    assert lines[-1] == comparison.signature


def test_a_clear_lead_is_called_significant(sample):
    assert re.search(
        "precise leads .* the lead is significant",
        posebench("compare ref rough.txt precise.txt").stdout,
    )


def test_markdown_keeps_labels_as_text(comparison):
    text = scores.render(comparison, "markdown")
    rows = [re.split(r"(?<!\\)\|", line) for line in text.splitlines() if line.startswith("|")]
    assert {len(row) for row in rows} == {15}
    assert "<i>" not in text
    assert f"**{comparison.leader.value('auc@100'):.1f}**" in text


def test_latex_keeps_labels_as_text(comparison):
    text = scores.render(comparison, "latex")
    rows = [line for line in text.splitlines() if line.endswith(r"\\")]
    assert {len(re.findall(r"(?<!\\)&", row)) for row in rows} == {12}
    assert r"\input" not in text
    assert rf"\textbf{{{comparison.leader.value('auc@100'):.1f}}}" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(comparison, tmp_path):
    table = scores.render(comparison, "latex")
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{table}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    assert done.returncode == 0, done.stdout


def test_names_cannot_drive_the_terminal(sample):
    Path("odd.txt").write_text("\x1b[2J.jpg 1 0 0 0 0 0 0\n")
    for command in (
        "eval ref odd.txt",
        "check ref odd.txt",
        "compare ref '\x1b[2J=rough.txt' rival.txt",
    ):
        assert r"\x1b[2J" in posebench(command).output


def test_csv_guards_formulas_and_spells_failures():
    names = ["+b", "-c", "=a()", "@d", 'e,"f']
    images = evaluate(dict.fromkeys(names, IDENTITY), {"+b": IDENTITY}).images
    rows = list(csv.DictReader(io.StringIO(exports.to_csv(images))))
    assert [row["name"] for row in rows] == ["'+b", "'-c", "'=a()", "'@d", 'e,"f']
    assert [
        rows[1][key] for key in ("status", "position_error", "max_reproj_px", "point_source")
    ] == ["missing", "inf", "", ""]


def test_exports_keep_the_contracts_names_and_full_precision(sample):
    found, result = document("eval ref incomplete.txt"), evaluate("ref", "incomplete.txt")
    columns = [
        "name", "group", "status", "max_reproj_px", "mean_reproj_px", "position_error",
        "rotation_error_deg", "num_points", "point_source", "median_depth",
    ]  # fmt: skip
    rows = list(csv.DictReader(io.StringIO(posebench("eval ref incomplete.txt --csv -").stdout)))
    assert list(rows[0]) == list(found["images"][0]) == columns
    errors = result.images["max_reproj_px"].tolist()
    assert [float(row["max_reproj_px"]) for row in rows] == errors
    assert [row["max_reproj_px"] or float("inf") for row in found["images"]] == errors
    assert found["summary"] == result.summary.to_dict("records")
    assert (found["schema"], found["signature"], found["counts"]) == (
        1,
        result.signature,
        result.counts,
    )
