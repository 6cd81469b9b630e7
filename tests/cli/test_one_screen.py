"""What a newcomer sees first."""

import re

import pytest
from click.testing import CliRunner

from posebench_cli import compare, evaluate
from posebench_cli.cli.main import cli
from posebench_cli.output.tables import scores
from tests.support import ROOT, SAMPLE, posebench


def lines_on_a_screen(text):
    return sum(1 + max(len(line) - 1, 0) // 80 for line in text.splitlines())


def test_the_sample_fits_a_screen_with_every_interval(monkeypatch):
    monkeypatch.chdir(ROOT)
    result = evaluate("sample_data/ref", "sample_data/precise.txt")
    text = scores.render(result, screen_width=80)
    assert lines_on_a_screen(text) <= 24
    assert text.splitlines()[1].startswith(result.rank_by)
    assert text.count("[") == len(result.summary)
    assert [text.count(number) for number in ("68.3", " 84.3 ")] == [1, 1]


@pytest.mark.parametrize("baseline", [None, "rival"])
def test_three_methods_take_forty_lines_and_each_number_stands_once(baseline):
    methods = {name: SAMPLE / f"{name}.txt" for name in ("precise", "rival", "rough")}
    result = compare(SAMPLE / "ref", methods, baseline=baseline)
    text = scores.render(result, screen_width=80)
    assert lines_on_a_screen(text) <= 40
    assert text.startswith(result.rank_by)
    tables = re.sub(r"\[.*?\]", "", text.partition(f"{result.rank_by}:")[0])
    printed = re.findall(r" (\d+\.\d+)(?=[*~\s])", tables)
    rows = result.summary.query("group == 'all' or not metric.str.startswith('median')")
    assert sorted(map(float, printed)) == pytest.approx(sorted(rows["value"]), abs=0.051)


@pytest.mark.parametrize(
    "command", ["eval ref own_frame.txt", "compare ref own_frame.txt rough.txt"]
)
def test_pairs_without_a_fit_say_nothing_of_absolute_errors_unless_asked(command, sample):
    def said(options):
        done = posebench(f"{command} --pairs vggt --no-intervals {options}")
        words = ("reproj@", "pose@", "median_", "Pixel errors", "another frame")
        return [word for word in words if word in done.stdout + done.stderr]

    assert said("") == []
    assert said("--metrics reproj@10") == ["reproj@", "Pixel errors", "another frame"]
    assert said("--csv errors.csv") == ["another frame"]


@pytest.mark.parametrize("runs", ["drive/run1.txt", "drive/run1.txt drive/run2.txt"])
def test_a_trajectory_says_nothing_of_a_localisers_metrics(runs, sample):
    text = posebench(f"compare drive/truth.txt {runs}").stdout
    assert [word for word in ("pose@", "median_", "ixel") if word in text] == []
    assert all(word in text for word in ("ate_rmse", "rpe_rmse", "drift_percent", "coverage"))


@pytest.mark.parametrize("command", cli.commands)
def test_the_short_help_has_a_dozen_options_and_the_long_one_has_all(command):
    def listed(flag):
        text = CliRunner().invoke(cli, [command, flag]).output
        assert "Example" in text
        return set(re.findall(r"(?m)^  (--[a-z-]+)", text)) - {"--help"}

    every = {name for each in cli.commands[command].params for name in each.opts if name[0] == "-"}
    assert listed("--help") == every
    assert listed("-h") <= every
    assert len(listed("-h")) <= 12
