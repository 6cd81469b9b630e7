"""Visible points and depth maps, as whole processes: python -m tests.benchmarks.points [PART]..."""

import compileall
import sys

from tests.benchmarks import speed
from tests.benchmarks.speed import POSEBENCH, WORK

FRAMES, RENDERED = 1000, 50
PINHOLE = "SIMPLE_PINHOLE 640 480 525 320 240"
DISTORTED = "OPENCV 640 480 525 525 320 240 -0.05 0.01 0.001 0.001"
METHODS = {"a": (0.2, 0.01), "b": (0.3, 0.02), "c": (0.8, 0.04)}
DECODE = """
import pathlib, sys, numpy, PIL.Image
for path in pathlib.Path(sys.argv[1]).rglob('*.png'):
    numpy.asarray(PIL.Image.open(path))
"""


def write_room(folder):
    """Simulated frames with a depth sensor's steps, noise and holes, so that they decode as slowly.

    The walk is repeated, since rendering takes far longer than scoring.
    """
    import numpy as np
    from PIL import Image

    from sample_data import simulation

    rng, truth = np.random.default_rng(0), {}
    model, width, height, *params = PINHOLE.split()
    camera = simulation.pycolmap.Camera(
        model=model, width=int(width), height=int(height), params=list(map(float, params))
    )
    for name, pose in simulation.walk_round_the_table(RENDERED).items():
        depths, _ = simulation.render_room(camera, pose, camera.width, camera.height)
        disparities = np.round(350 / depths + rng.normal(0, 0.2, depths.shape))
        holes = np.kron(rng.random((60, 80)) < 0.1, np.ones((8, 8), bool))
        image = Image.fromarray(np.where(holes, 0, 350_000 / disparities).astype(np.uint16))
        image.save(folder / "frame.png")
        for walk in range(FRAMES // RENDERED):
            copy = name.replace("seq-01", f"seq-{walk:02}")
            path = folder / "depth" / copy.replace(".color.", ".depth.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes((folder / "frame.png").read_bytes())
            truth[copy] = pose
    for label, sizes in METHODS.items():
        poses = {name: simulation.disturbed(pose, rng, *sizes) for name, pose in truth.items()}
        (folder / f"{label}.txt").write_text(simulation.pose_list(poses))
    (folder / "tenth.txt").write_text("\n".join(list(truth)[::10]))
    (folder / "reference.txt").write_text(simulation.pose_list(truth))


def visible():
    folder = speed.city(1)
    seventh = speed.evaluate(folder, "--points", "visible", "--queries", folder / "seventh.txt")
    commands = {
        "eval, a seventh, visible points": seventh,
        "the same on one core": [*speed.ONE_CORE, *seventh],
    }
    speed.side_by_side(speed.load(folder / "ref"), commands)


def depth():
    folder = WORK / "room"
    if not (folder / "reference.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        # In another process, since a child's peak memory starts from its parent's.
        program = f"from tests.benchmarks.points import *; write_room(WORK / {folder.name!r})"
        speed.run([sys.executable, "-c", program])
    lists = [folder / f"{label}.txt" for label in ("reference", *METHODS)]
    compare = [POSEBENCH, "compare", *lists, "--depth", folder / "depth", "--camera"]
    commands = {
        "compare, 3 methods": [*compare, PINHOLE],
        "the same on one core": [*speed.ONE_CORE, *compare, PINHOLE],
        "a tenth of the frames": [*compare, PINHOLE, "--queries", folder / "tenth.txt"],
        "a distorted camera": [*compare, DISTORTED],
    }
    peer = [sys.executable, "-c", DECODE, folder / "depth"]
    speed.side_by_side((f"Pillow decodes {FRAMES:,} depth maps", peer), commands)


PARTS = {part.__name__: part for part in (visible, depth)}

if __name__ == "__main__":
    compileall.compile_dir("posebench_cli", quiet=1)  # As an installation does.
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
