"""The manual's examples run, and print what it says they print."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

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


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "sample_data").symlink_to(SAMPLE)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def run(*command):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(command, cwd=tmp_path, env=environment, **options)

    return run


@pytest.mark.parametrize("block", blocks("console"))
def test_commands_print_what_is_shown(block, shell):
    for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, shown = re.split(r"(?<!\\)\n", example, maxsplit=1)
        printed = shell("bash", "-c", command).stdout
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize("block", blocks("make"))
def test_makefile_rules_build(block, shell, tmp_path):
    (tmp_path / "Makefile").write_text(block)
    done = shell("make")
    assert done.returncode == 0, done.stdout
    assert list(tmp_path.glob("*.json"))


@pytest.mark.parametrize("block", blocks("python"))
def test_programs_run(block, shell):
    done = shell(sys.executable, "-c", block)
    assert done.returncode == 0, done.stdout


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


def test_shell_completion(shell):
    words = "COMP_WORDS='posebench eval --poi' COMP_CWORD=2"
    assert (
        "--points"
        in shell("bash", "-c", f"{words} _POSEBENCH_COMPLETE=bash_complete posebench").stdout
    )
