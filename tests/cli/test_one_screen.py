"""What a newcomer sees first."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from posebench_cli import evaluate
from posebench_cli.cli.main import cli
from posebench_cli.output.tables import scores


def test_the_sample_fits_a_screen_with_every_interval(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    result = evaluate("sample_data/ref", "sample_data/precise.txt")
    text = scores.render(result, screen_width=80)
    assert sum(1 + max(len(line) - 1, 0) // 80 for line in text.splitlines()) <= 24
    tables = text.partition("Over all")[0]
    assert tables.count("[") == len(result.summary)
    assert tables.count("68.3") == 1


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
