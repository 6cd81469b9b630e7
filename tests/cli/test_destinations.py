import gzip
import resource
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import PROGRAM, posebench

pytestmark = pytest.mark.usefixtures("sample")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ("--csv rough.txt", "overwrite the input"),
        ("--csv link.txt", "overwrite the input"),
        ("--json ref/../ref/images.bin", "overwrite the input"),
        ("--csv ref/queries/day.txt", "overwrite the input"),
        ("--csv a.csv --summary-csv ./a.csv", "the output of --csv"),
        ("--csv - --json -", "the output of --csv"),
        ("--csv a.csv --json nowhere/a.json", "does not exist"),
        ("--csv ref", "is a folder"),
        ("--csv a.zip", "Use .gz"),
        ("--plot figure.gif", ".png, .pdf or .svg"),
    ],
)
def test_outputs_are_refused_before_any_input_is_read(outputs, cause):
    Path("link.txt").symlink_to("rough.txt")
    Path("rough.txt").write_text("unreadable")
    before, done = snapshot(), posebench(f"eval ref rough.txt {outputs}")
    assert (done.exit_code, snapshot()) == (2, before)
    assert cause in done.stderr


def test_a_redirected_input_is_protected_too():
    with Path("rough.txt").open() as stream:
        done = subprocess.run(
            [*PROGRAM, "eval", "ref", "-", "--csv", "rough.txt"], stdin=stream, capture_output=True
        )
    assert (done.returncode, b"overwrite" in done.stderr) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize(
    "outputs",
    [
        "/dev/stderr 2>>log",
        "/dev/stdout >>log",
        "/dev/fd/3 3>>log",
        "/proc/self/fd/7 7>>log",
        "link 3>>log",
        "log 2>>log",
    ],
)
def test_a_descriptor_is_appended_to(outputs):
    Path("log").write_text("earlier\n")
    Path("link").symlink_to("/dev/fd/3")
    command = f"{shlex.join(PROGRAM)} eval ref precise.txt --no-intervals --csv {outputs}"
    subprocess.run(["bash", "-c", command], check=True, stdout=subprocess.DEVNULL)
    assert Path("log").read_text().startswith("earlier\nname,")
    assert len(Path("log").read_text().splitlines()) == 92


@pytest.mark.parametrize(
    ("redirection", "cause"),
    [("3<log", "cannot be written"), ("3>&-", "cannot be written"), ("3>>rough.txt", "the input")],
)
def test_a_descriptor_that_may_not_be_written(redirection, cause):
    Path("log").write_text("earlier\n")
    before = snapshot()
    command = f"{shlex.join(PROGRAM)} eval ref rough.txt --csv /dev/fd/3 {redirection}"
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert (done.returncode, snapshot()) == (2, before)
    assert cause in done.stderr


def test_a_failed_write_leaves_every_output_as_it_was():
    Path("small.csv").write_text("earlier results")
    before = snapshot()
    done = subprocess.run(
        [
            *PROGRAM,
            "eval",
            "ref",
            "rough.txt",
            "--summary-csv",
            "small.csv",
            "--json",
            "large.json",
        ],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    )
    assert (done.returncode, snapshot()) == (2, before)
    assert done.stderr.startswith(b"error: large.json: cannot be written")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_signal_during_the_writing_leaves_a_whole_output_and_no_other_file(name):
    program = f"""
import os, resource, signal, threading, time
from posebench_cli.cli.destinations import Destinations

def pieces():
    yield "first "
    os.kill(os.getpid(), signal.{name})
    time.sleep(0.05)
    yield "second"

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.{name}, signal.SIG_DFL)
threading.Thread(target=time.sleep, args=[60], daemon=True).start()
Destinations({{"csv": "out.csv"}}, []).write(str, csv=pieces)
"""
    before = snapshot()
    done = subprocess.run([sys.executable, "-c", program])
    assert done.returncode == -getattr(signal, name)
    assert snapshot() == before | {Path("out.csv"): b"first second"}


@pytest.mark.parametrize("command", ["convert rough.txt", "eval ref rough.txt --json"])
def test_an_output_named_gz_is_gzip_without_a_time_or_a_name(command):
    for name in ("plain.txt", "a.txt.gz", "b.GZ"):
        posebench(f"{command} {name}")
    packed = Path("a.txt.gz").read_bytes()
    assert gzip.decompress(packed) == Path("plain.txt").read_bytes()
    assert packed == Path("b.GZ").read_bytes()
    assert packed[4:8] == bytes(4)  # The header's time.


def test_a_link_and_a_private_mode_survive():
    Path("target.csv").touch(mode=0o600)
    Path("link.csv").symlink_to("target.csv")
    posebench("eval ref rough.txt --csv link.csv --json /dev/null")
    assert Path("target.csv").read_text().startswith("name,")
    assert Path("target.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("option", ["--plot a.png", "--report a.html"])
def test_without_the_extra_the_remedy_comes_first(option, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install ".[report]"' in posebench(f"eval nowhere nothing {option}").stderr
