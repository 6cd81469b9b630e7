"""`table` on stored results, against scoring anew: python -m tests.benchmarks.leaderboard

The reference and the uploads are simulated, with the scenes and image counts of 7-Scenes. Times are
CPU seconds, which other programs disturb the least. Scoring every upload would take long, so the
results are copies of a few, which cost a table as much as distinct ones do.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from posebench_cli import Settings, evaluate
from tests.benchmarks import lists
from tests.support import PROGRAM, SAMPLE

IMAGES = {"chess": 2000, "fire": 2000, "heads": 1000, "office": 4000}
IMAGES |= {"pumpkin": 2000, "redkitchen": 5000, "stairs": 1000}
DISTINCT_UPLOADS = 5
MOST_TIMES = {
    ("table of 5", "compare of 5"): 1,
    ("table of 50", "compare of 50"): 1,
    ("table of 50", "eval"): 8,
    ("table of 50 on the sample data", "eval on the sample data"): 8,
    ("table of 1000 secret", "eval"): 10,
}
MOST_GB = {"table of 200": 2}


def write_uploads(folder):
    """Each moves the positions of one submission by its own noise, and is scored twice."""
    rng = np.random.default_rng(0)
    for scene, count in IMAGES.items():
        lists.generate(folder / scene, count)
        cells = np.loadtxt(folder / scene / "submission.txt", object)
        for index in range(DISTINCT_UPLOADS):
            moved = cells[:, 5:].astype(float) + rng.normal(0, 0.02, (count, 3))
            np.savetxt(folder / scene / f"{index}.txt", np.c_[cells[:, :5], moved], "%s")
    for index in range(DISTINCT_UPLOADS):
        for kind in ("whole", "secret"):
            settings = Settings(benchmark="7scenes", summary_only=kind == "secret")
            inputs = f"{folder}/{{scene}}/ref", f"{folder}/{{scene}}/{index}.txt"
            result = evaluate(*inputs, settings=settings)
            (folder / f"{kind}{index}.json").write_text(result.to_json())
        method = ("precise", "rival", "rough", "incomplete", "with_inliers")[index]
        result = evaluate(SAMPLE / "ref", SAMPLE / f"{method}.txt")
        (folder / f"sample{index}.json").write_text(result.to_json())


def commands(folder):
    def teams(count, pattern):
        paths = (pattern.replace("#", str(index % DISTINCT_UPLOADS)) for index in range(count))
        return [f"team{index}={folder}/{path}" for index, path in enumerate(paths)]

    scoring = ["--benchmark", "7scenes", "--wide", f"{folder}/{{scene}}/ref"]
    found = {"eval": ["eval", *scoring, *teams(1, "{scene}/#.txt")]}
    for count in (5, 50):
        found[f"compare of {count}"] = ["compare", *scoring, *teams(count, "{scene}/#.txt")]
    for count in (5, 50, 200):
        found[f"table of {count}"] = ["table", *teams(count, "whole#.json")]
    found["table of 1000 secret"] = ["table", *teams(1000, "secret#.json"), "--sort"]
    found["eval on the sample data"] = ["eval", SAMPLE / "ref", SAMPLE / "precise.txt"]
    found["table of 50 on the sample data"] = ["table", *teams(50, "sample#.json")]
    return found


def cpu_seconds_and_gb(arguments):
    process = subprocess.Popen([*PROGRAM, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"posebench {arguments[0]} failed.")
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * bytes_a_unit / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    seconds, gigabytes = {}, {}
    with tempfile.TemporaryDirectory() as name:
        write_uploads(Path(name))
        for title, arguments in commands(name).items():
            times, sizes = zip(*(cpu_seconds_and_gb(arguments) for _ in range(rounds)), strict=True)
            seconds[title], gigabytes[title] = statistics.median(times), max(sizes)
            print(f"{title:<60}{seconds[title]:8.2f} s{gigabytes[title]:8.2f} GB", flush=True)
    missed = [title for title, most in MOST_GB.items() if gigabytes[title] > most]
    for (title, peer), most in MOST_TIMES.items():
        ratio = seconds[title] / seconds[peer]
        print(f"{f'{title} / {peer}':<60}{ratio:8.2f} x, of at most {most}")
        if ratio > most:
            missed.append(f"{title} against {peer}")
    if missed:
        sys.exit(f"Over the limit: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
