"""A leaderboard of 1,000 secret results, against one eval: python -m tests.benchmarks.leaderboard

The reference and the uploads are simulated, with the scenes and image counts of 7-Scenes.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks import lists
from tests.support import PROGRAM

RESULTS = 1000
ROUNDS = 3
MOST_EVALS = 10
IMAGES = {"chess": 2000, "fire": 2000, "heads": 1000, "office": 4000}
IMAGES |= {"pumpkin": 2000, "redkitchen": 5000, "stairs": 1000}


def write_results(scored, folder):
    """Scoring each would take half an hour, so they are one result with other numbers."""
    rng = np.random.default_rng(0)
    document = json.loads(scored.read_text())
    for index in range(RESULTS):
        share = rng.uniform(0.3, 1)
        summary = [
            row | {key: round(share * row[key], 1) for key in ("value", "low", "high")}
            for row in document["summary"]
        ]
        own = document | {"method": f"team{index}", "summary": summary}
        (folder / f"team{index}.json").write_text(json.dumps(own))
    return sorted(folder.glob("team*.json"))


def seconds(arguments):
    start = time.perf_counter()
    subprocess.run([*PROGRAM, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for scene, count in IMAGES.items():
            lists.generate(folder / scene, count)
        scored = folder / "scored.json"
        inputs = [folder / "{scene}/ref", folder / "{scene}/submission.txt"]
        one_eval = ["eval", *inputs, "--benchmark", "7scenes", "--summary-only", "--json", scored]
        seconds(one_eval)
        table = ["table", *write_results(scored, folder), "--sort"]
        commands = {
            "eval --summary-only of one upload": one_eval,
            f"table --sort of {RESULTS:,} results": table,
        }
        timed = [list(map(seconds, commands.values())) for _ in range(ROUNDS)]
    medians = [statistics.median(runs) for runs in zip(*timed, strict=True)]
    for title, median in zip(commands, medians, strict=True):
        print(f"{title:<48}{median:8.2f} s{median / medians[0]:8.2f} x")
    if medians[1] > MOST_EVALS * medians[0]:
        sys.exit(f"The leaderboard takes over {MOST_EVALS} times one eval.")


if __name__ == "__main__":
    main()
