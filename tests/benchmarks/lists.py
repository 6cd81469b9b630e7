"""Write a simulated reference and submission as lists: python -m tests.benchmarks.lists FOLDER N"""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from tests.benchmarks.city import pose_rows, write_poses


def generate(folder, count):
    rng = np.random.default_rng(0)
    names = [f"seq-{i // 10_000:02}/frame-{i % 10_000:06}.png" for i in range(count)]
    turns, centres = Rotation.from_quat(rng.normal(size=(count, 4))), rng.normal(0, 10, (count, 3))
    noise = Rotation.from_rotvec(rng.normal(0, 0.01, (count, 3))), rng.normal(0, 0.1, (count, 3))
    folder.mkdir(parents=True, exist_ok=True)
    write_poses(folder / "ref", names, pose_rows(turns, centres))
    write_poses(folder / "submission.txt", names, pose_rows(noise[0] * turns, centres + noise[1]))


if __name__ == "__main__":
    generate(Path(sys.argv[1]), int(sys.argv[2]))
