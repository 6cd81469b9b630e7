"""A real shell whose `posebench` runs in this process, which has its libraries loaded already."""

import os
import shlex
import subprocess
from pathlib import Path

from tests.support import posebench

_STAND_IN = """#!/usr/bin/env bash
printf '%s\\0' "$@" > "$0.arguments"
echo >&{asking}
read -r status <&{waiting}
cat "$0.stdout"
cat "$0.stderr" >&2
exit "$status"
"""


def run(script, scratch):
    """The exit status of a script for bash, and all that it prints."""
    requests, asking = os.pipe()
    waiting, replies = os.pipe()
    program = scratch / "posebench"
    program.write_text(_STAND_IN.format(asking=asking, waiting=waiting))
    program.chmod(0o755)
    with (scratch / "printed").open("w") as printed:
        shell = subprocess.Popen(
            ["bash", "-c", script],
            env=os.environ | {"PATH": f"{scratch}:{os.environ['PATH']}"},
            stdout=printed,
            stderr=printed,
            pass_fds=(asking, waiting),
        )
    os.close(asking)
    os.close(waiting)
    with shell, os.fdopen(requests) as asked, os.fdopen(replies, "w") as answered:
        for _ in asked:
            answered.write(f"{_call(program)}\n")
            answered.flush()
    return shell.returncode, (scratch / "printed").read_text("utf-8")


def _call(program):
    *arguments, _ = Path(f"{program}.arguments").read_text("utf-8").split("\0")
    done = posebench(shlex.join(arguments))
    Path(f"{program}.stdout").write_bytes(done.stdout_bytes)
    Path(f"{program}.stderr").write_bytes(done.stderr_bytes)
    return done.exit_code
