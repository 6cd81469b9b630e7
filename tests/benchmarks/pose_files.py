"""Reading 17,000 simulated pose files, in CPU time: python -m tests.benchmarks.pose_files"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from posebench_cli import read_submission
from posebench_cli.geometry.poses import Poses

SEQUENCES, FRAMES, ROUNDS = 17, 1000, 5


def write_scene(scene):
    """As 7-Scenes is laid out and spelled. The photos and depth maps are empty."""
    rng = np.random.default_rng(0)
    for sequence in range(1, SEQUENCES + 1):
        folder = scene / f"seq-{sequence:02}"
        folder.mkdir()
        for frame, matrix in enumerate(Poses.from_rows(rng.normal(size=(FRAMES, 7))).matrices):
            square = np.vstack([matrix, [0, 0, 0, 1]])
            np.savetxt(folder / f"frame-{frame:06}.pose.txt", square, "%15.7e", "\t", "\t\r\n")
            (folder / f"frame-{frame:06}.color.png").touch()
            (folder / f"frame-{frame:06}.depth.png").touch()
    (scene / "TestSplit.txt").write_text("".join(f"sequence{i + 1}\n" for i in range(SEQUENCES)))


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def main():
    with tempfile.TemporaryDirectory() as folder:
        write_scene(Path(folder))
        paths = sorted(map(str, Path(folder).glob("*/*.pose.txt")))
        works = {
            f"A loop of np.loadtxt over {len(paths):,} files": lambda: list(map(np.loadtxt, paths)),
            "posebench reads their folder": lambda: read_submission(folder).cam_from_world,
        }
        timed = [list(map(seconds, works.values())) for _ in range(ROUNDS)]
    medians = [statistics.median(runs) for runs in zip(*timed, strict=True)]
    for title, median in zip(works, medians, strict=True):
        print(f"{title:<48}{median:8.2f} s{median / medians[0]:8.2f} x")


if __name__ == "__main__":
    main()
