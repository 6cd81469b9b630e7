"""The manual's examples run, and print what it says they print."""

import doctest
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests import in_process_shell
from tests.support import ROOT, SAMPLE

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def blocks(language):
    pattern = rf"```{language}\n(.*?)```"
    return [
        pytest.param(block, id=f"{page.name}-{index}")
        for page in PAGES
        for index, block in enumerate(re.findall(pattern, page.read_text("utf-8"), re.DOTALL))
    ]


def examples(block):
    """Each command, and what it is shown to print."""
    parts = re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]
    return [re.split(r"(?<!\\)\n", part, maxsplit=1) for part in parts]


@pytest.fixture(autouse=True)
def beside_the_sample(tmp_path, monkeypatch):
    (tmp_path / "sample_data").symlink_to(SAMPLE)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shell(tmp_path_factory):
    return partial(in_process_shell.run, scratch=tmp_path_factory.mktemp("shell"))


def printed_by_installed_program(script):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(["bash", "-c", script], env=environment, **options).stdout


def assert_as_shown(shown, printed):
    assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize("block", blocks("console"))
def test_commands_print_what_is_shown(block, shell):
    for command, shown in examples(block):
        _, printed = shell(command)
        assert_as_shown(shown, printed)


def test_the_installed_program_prints_the_first_example():
    (block,) = blocks("console")[0].values
    [(command, shown)] = examples(block)
    assert_as_shown(shown, printed_by_installed_program(command))


@pytest.mark.parametrize("block", blocks("make"))
def test_makefile_rules_build(block, shell, tmp_path):
    (tmp_path / "Makefile").write_text(block)
    status, printed = shell("make")
    assert status == 0, printed
    assert list(tmp_path.glob("*.json"))


@pytest.mark.parametrize("block", blocks("python"))
def test_programs_run(block):
    exec(block, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []


def test_the_architecture_names_files_that_exist():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    paths = re.findall(r"`([a-z_0-9/]+(?:\.py|/))`", text)
    folders = (ROOT, ROOT / "posebench_cli")
    assert paths
    assert [path for path in paths if not any((each / path).exists() for each in folders)] == []


def test_shell_completion():
    words = "COMP_WORDS='posebench eval --poi' COMP_CWORD=2"
    script = f"{words} _POSEBENCH_COMPLETE=bash_complete posebench"
    assert "--points" in printed_by_installed_program(script)
