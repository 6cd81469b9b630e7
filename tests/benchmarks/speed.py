"""Whole processes, timed side by side: python -m tests.benchmarks.speed [PART]..."""

import compileall
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

WORK = Path(".bench")
ROUNDS = 3
POSEBENCH = str(Path(sys.executable).with_name("posebench"))
ONE_CORE = ["taskset", "-c", "0"] if sys.platform == "linux" else []
IMPORTS = [sys.executable, "-c", "import pandas, pycolmap"]


def run(command):
    """Seconds, and the peak resident memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 976.6
    )


def side_by_side(peer, commands, rounds=ROUNDS):
    """Prints medians over interleaved rounds, each as a ratio to the first command's."""
    commands = dict([peer]) | commands
    timed = [[run(command) for command in commands.values()] for _ in range(rounds)]
    medians = [
        [statistics.median(x) for x in zip(*runs, strict=True)] for runs in zip(*timed, strict=True)
    ]
    for title, (seconds, megabytes) in zip(commands, medians, strict=True):
        print(f"{title:<48}{seconds:8.2f} s{seconds / medians[0][0]:8.2f} x{megabytes:7.0f} MB")
    print(flush=True)


def city(scale):
    folder = WORK / f"city-{scale:g}"
    if not (folder / "submission.txt").exists():
        run([sys.executable, "-m", "tests.benchmarks.city", folder, scale])
    return folder


def lists(count):
    folder = WORK / f"lists-{count}"
    if not (folder / "submission.txt").exists():
        run([sys.executable, "-m", "tests.benchmarks.lists", folder, count])
    return folder


def load(model):
    command = [sys.executable, "-c", f"import pycolmap; pycolmap.Reconstruction('{model}')"]
    return f"pycolmap loads {model}", command


def evaluate(folder, *options, model="ref"):
    return [POSEBENCH, "eval", folder / model, folder / "submission.txt", *options]


def scoring():
    folder, to_csv = city(1), ("--csv", WORK / "errors.csv")
    seventh = ("--queries", folder / "seventh.txt")
    commands = {
        "eval, every image, to CSV": evaluate(folder, *to_csv),
        "the same on one core": [*ONE_CORE, *evaluate(folder, *to_csv)],
        "eval, a seventh": evaluate(folder, *seventh, *to_csv),
        "uncertainty --no-bundle, a seventh": [
            POSEBENCH,
            "uncertainty",
            folder / "ref",
            "--no-bundle",
            *seventh,
            *to_csv,
        ],
        "imports alone": IMPORTS,
    }
    side_by_side(load(folder / "ref"), commands)


def plain_loop():
    folder = city(1)
    loop = [sys.executable, "-m", "tests.oracle", folder / "ref", folder / "submission.txt"]
    side_by_side(("plain pycolmap loop", loop), {"eval": evaluate(folder)}, rounds=1)


def text():
    folder = city(0.1)
    if not (folder / "text" / "points3D.txt").exists():
        (folder / "text").mkdir(exist_ok=True)
        *python, code = load(folder / "ref")[1]
        run([*python, f"{code}.write_text('{folder / 'text'}')"])
    side_by_side(load(folder / "text"), {"eval, a text model": evaluate(folder, model="text")})


def start_up():
    peer = "import numpy, click", [sys.executable, "-c", "import numpy, click"]
    commands = {
        "--help": [POSEBENCH, "--help"],
        "import click": [sys.executable, "-c", "import click"],
    }
    side_by_side(peer, commands, rounds=15)


def growth():
    commands = {f"eval, {scale:g} cities": evaluate(city(scale)) for scale in (0.1, 1)}
    side_by_side(("eval, 0.01 cities", evaluate(city(0.01))), commands)


def small_jobs():
    def cameras(count):
        lists = []
        for name in ("truth.txt", "submission.txt"):
            lists.append(WORK / f"{count}-{name}")
            lists[-1].write_text("\n".join((city(1) / name).read_text().splitlines()[:count]))
        return [POSEBENCH, "align", *lists]

    pairs = ["sample_data/stereo_before.txt", "sample_data/stereo_after.txt"]
    commands = {
        "align, 50 pairs, all estimators": [
            POSEBENCH,
            "align",
            "--point-pairs",
            *pairs,
            "--estimator",
            "all",
        ],
        **{f"align, {count:,} cameras": cameras(count) for count in (1250, 2500, 5000)},
    }
    if real := os.environ.get("POSEBENCH_REAL_DATA"):
        methods = [
            f"{real}/7scenes/estimates/{{scene}}_{m}.txt" for m in ("hloc", "dsac_rgb", "r2d2_rgb")
        ]
        reference = f"{real}/7scenes/reference/{{scene}}_test.txt"
        commands["compare, 3 methods on 7-Scenes"] = [POSEBENCH, "compare", reference, *methods]
    side_by_side(("import pandas, pycolmap", IMPORTS), commands)


def many_methods():
    def compare(count):
        lines = Path("sample_data/precise.txt").read_text().splitlines()
        for method in range(count):
            rng, rows = random.Random(method), (line.rsplit(" ", 1) for line in lines)
            moved = (f"{rest} {float(tz) + rng.gauss(0, 0.1)}\n" for rest, tz in rows)
            (WORK / f"method{method}.txt").write_text("".join(moved))
        files = [WORK / f"method{method}.txt" for method in range(count)]
        return [POSEBENCH, "compare", "sample_data/ref", *files]

    one = [POSEBENCH, "eval", "sample_data/ref", "sample_data/precise.txt"]
    commands = {f"compare, {count} methods": compare(count) for count in (10, 20, 50)}
    side_by_side(("eval on the sample data", one), commands)


def long_lists():
    folder = lists(10**6)
    code = "import sys, pandas; [pandas.read_csv(p, sep=' ', header=None) for p in sys.argv[1:]]"
    peer = [sys.executable, "-c", code, folder / "ref", folder / "submission.txt"]
    commands = {"eval": evaluate(folder), "eval --json": evaluate(folder, "--json", os.devnull)}
    side_by_side(("pandas reads two lists of a million poses", peer), commands, rounds=1)


def pairs():
    code = (
        "import sys; from tests import oracle; "
        "oracle.pair_errors(*map(oracle.read_poses, sys.argv[1:]), 'vggt')"
    )
    loop = [sys.executable, "-c", code, lists(500) / "ref", lists(500) / "submission.txt"]
    commands = {
        f"eval --pairs vggt, {n:,} images": evaluate(lists(n), "--pairs", "vggt")
        for n in (500, 5000)
    }
    commands["eval without pairs, 500 images"] = evaluate(lists(500))
    side_by_side(("plain pycolmap loop, pairs of 500 images", loop), commands)


def trajectory():
    real, evo = os.environ.get("POSEBENCH_REAL_DATA"), shutil.which("evo_ape")
    if not (real and evo):
        print("Trajectories: skipped, without POSEBENCH_REAL_DATA and evo_ape on the PATH.\n")
        return
    files = [f"{real}/trajectories/V102{end}" for end in ("_groundtruth.csv", ".txt")]
    commands = {"eval --align rigid": [POSEBENCH, "eval", *files, "--align", "rigid"]}
    side_by_side(("evo_ape, V102", [evo, "euroc", *files, "--align"]), commands, rounds=7)


def slam_table():
    """Both sequences are copies of MH_04. The ratio should be at most 1."""
    real, evo = os.environ.get("POSEBENCH_REAL_DATA"), shutil.which("evo_ape")
    if not (real and evo):
        print("A SLAM table: skipped, without POSEBENCH_REAL_DATA and evo_ape on the PATH.\n")
        return
    folder, methods = WORK / "slam", ("keyframes", "every-frame")
    for sequence in ("first", "second"):
        shutil.copytree(
            f"{real}/slam", folder / sequence, copy_function=shutil.copyfile, dirs_exist_ok=True
        )
    truth = "MH_04_groundtruth.txt"
    quarter = [folder / "first" / name / f"run{run}.txt" for name in methods for run in range(5)]
    calls = [
        shlex.join([evo, "tum", str(folder / "first" / truth), str(path), "--align"])
        for path in quarter
    ]
    runs = [f"{name}={folder}/{{scene}}/{name}/run*.txt" for name in methods]
    table = [POSEBENCH, "compare", folder / "{scene}" / truth, *runs, "--align", "rigid"]
    commands = {
        "compare, all 40 files": table,
        "the same, --over-runs median --wide": [*table, "--over-runs", "median", "--wide"],
    }
    side_by_side(("evo_ape, 10 of the 40 files", ["sh", "-c", " && ".join(calls)]), commands)


def stages():
    subprocess.run([sys.executable, "-m", "tests.benchmarks.stages", city(1)], check=True)


_PARTS = (
    scoring,
    text,
    start_up,
    growth,
    small_jobs,
    many_methods,
    long_lists,
    pairs,
    trajectory,
    slam_table,
    stages,
    plain_loop,
)
PARTS = {part.__name__: part for part in _PARTS}

if __name__ == "__main__":
    compileall.compile_dir("posebench_cli", quiet=1)  # As an installation does.
    WORK.mkdir(exist_ok=True)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
