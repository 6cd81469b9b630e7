"""Stages within one process, against their peers: python -m tests.benchmarks.stages CITY"""

import sys
import time
import timeit
from pathlib import Path

import numpy as np

from posebench_cli import Settings, evaluate, read_reference, read_submission
from posebench_cli.analysis.analyse import analyse
from posebench_cli.api.evaluation import score
from posebench_cli.checks.conventions import diagnose
from posebench_cli.uncertainty import floors
from sample_data.simulation import pycolmap
from tests import oracle, support


def seconds(work):
    return min(timeit.repeat(work, number=1, repeat=3))


def refit_seconds(reference, image):
    """One replicate's refit by pycolmap."""
    structure = reference.structure
    rng = np.random.default_rng(0)
    rows, keypoints = structure.observations.measured(image)
    own = reference.cameras[image]
    xyz = structure.xyz[rows]
    camera = pycolmap.Camera(model=own.model, width=own.width, height=own.height, params=own.params)
    pose = pycolmap.Rigid3d(reference.cam_from_world.matrices[image])
    noisy = keypoints + rng.normal(0, 0.7, keypoints.shape)
    inliers = np.ones(len(rows), dtype=bool)
    return seconds(lambda: pycolmap.refine_absolute_pose(pose, noisy, xyz, inliers, camera))


def main(folder):
    settings = Settings()
    start = time.perf_counter()
    reference = read_reference(folder / "ref")
    submission = read_submission(folder / "submission.txt")
    scoring = score(reference, {"ours": submission})
    whole = time.perf_counter() - start
    (scene,) = scoring.measurement.scenes
    (errors,) = scoring.measurement.errors
    summary = seconds(lambda: analyse({"ours": errors}, settings))
    diagnosis = seconds(lambda: diagnose(scene, scene.runs[0], settings))
    print(f"analysis, with intervals: {summary / whole:.1%} of evaluate()")
    print(f"diagnosis of conventions: {diagnosis / whole:.1%} of evaluate()")

    images = scene.queries.images[100::300]
    ours = seconds(lambda: floors.measure(reference, images, settings))
    refits = settings.resamples * sum(refit_seconds(reference, image) for image in images.tolist())
    print(f"floors: {refits / ours:.0f} times as fast as a pycolmap refit for each replicate\n")


def pairs(count=500):
    """Without the start of a process, which is most of a run on so few images."""
    rng = np.random.default_rng(0)
    truth = support.random_poses(rng, count)
    estimates = support.disturbed(truth, rng)
    sides = read_reference(truth), read_submission(estimates)
    ours = seconds(lambda: evaluate(*sides, settings=Settings(pairs="vggt")))
    loop = timeit.timeit(lambda: oracle.pair_errors(truth, estimates, "vggt"), number=1)
    print(f"evaluate() with the pairs of {count} images: {ours / loop:.3f} of a pycolmap loop\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    pairs()
