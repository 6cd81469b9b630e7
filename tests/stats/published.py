"""Published results on 7-Scenes, and what the statistics make of them."""

from functools import cache
from itertools import combinations

import numpy as np
from scipy.spatial.transform import Rotation

from posebench_cli.stats.sample import Sample
from posebench_cli.stats.statistic import MEDIAN, SHARE
from tests.simulations.intervals import between, design_of, estimate_of

THRESHOLDS = [(0.01, 1), (0.02, 2), (0.05, 5), (0.1, 10), (0.25, 2), (0.5, 5)]


def _read(path):
    rows = [line.split() for line in path.read_text().splitlines()]
    return {row[0].replace("-frame", "/frame"): row[1:8] for row in rows}


def _cameras(poses, names):
    numbers = np.array([poses[name] for name in names], dtype=float)
    world_from_cam = Rotation.from_quat(numbers[:, [1, 2, 3, 0]]).inv()
    return world_from_cam, -world_from_cam.apply(numbers[:, 4:])


@cache
def scenes(real):
    """For each scene and method, a sample of its errors in metres and degrees."""
    found, root = {}, real / "7scenes"
    for path in sorted(root.glob("reference/*_test.txt")):
        scene, reference = path.stem.removesuffix("_test"), _read(path)
        names = sorted(reference)
        turns, centres = _cameras(reference, names)
        folders, files = np.array([name.split("/") for name in names]).T
        sequences, moments = (np.unique(x, return_inverse=True)[1] for x in (folders, files))
        design, found[scene] = design_of(len(names), sequences=sequences, moments=moments), {}
        for file in sorted([*root.glob(f"estimates/{scene}_*"), *root.glob(f"dfnet/{scene}.txt")]):
            own_turns, own_centres = _cameras(_read(file), names)
            metres = np.linalg.norm(own_centres - centres, axis=1)
            degrees = np.degrees((own_turns.inv() * turns).magnitude())
            method = file.stem.partition("_")[2] or "dfnet"
            found[scene][method] = Sample(np.array([metres, degrees]), design)
    return found


def samples(real):
    return [sample for methods in scenes(real).values() for sample in methods.values()]


def pose_scores(sample, threshold):
    return (sample.errors / np.array(threshold)[:, None]).max(axis=0, keepdims=True)


def accuracy(sample, threshold):
    return SHARE.interval(pose_scores(sample, threshold), sample, 0.95)


def differences(methods, threshold):
    estimates = [estimate_of(SHARE, pose_scores(sample, threshold), sample) for sample in methods]
    return [between(a, b, largest=1) for a, b in combinations(estimates, 2)]


def fire_p_value(real):
    fire = scenes(real)["fire"]
    return differences([fire["dsac_rgb"], fire["dfnet"]], (0.05, 5))[0].p_value


def p_values_of_large_leads(real):
    return np.array(
        [
            difference.p_value
            for methods in scenes(real).values()
            for threshold in THRESHOLDS
            for difference in differences(list(methods.values()), threshold)
            if abs(difference.value) >= 0.3
        ]
    )


def falls_of_bounds(real):
    """How often a bound falls, from one threshold to the next of 0.25 to 25 cm and degrees."""
    steps = np.geomspace(0.25, 25, 60)
    curves = [[accuracy(sample, (x / 100, x))[1:3] for x in steps] for sample in samples(real)]
    return int(np.sum(np.diff(curves, axis=1) < -1e-12))


def shares_inside_medians(real):
    found = []
    for sample in samples(real):
        for errors in sample.errors:
            _, low, high, _ = MEDIAN.interval(errors[None], sample, 0.95)
            found.append(np.mean((low <= errors) & (errors <= high)))
    return np.array(found)


def overlaps_of_sequences(real):
    """For two sequences of a scene, whether their intervals of an accuracy or a median overlap."""
    found = []
    for sample in samples(real):
        intervals = []
        for label in np.unique(sample.design.sequences):
            rows = sample.design.sequences == label
            own = Sample(sample.errors[:, rows], sample.design[rows])
            medians = [MEDIAN.interval(errors[None], own, 0.95) for errors in own.errors]
            intervals.append([*(accuracy(own, x) for x in THRESHOLDS[:3]), *medians])
        for first, second in combinations(intervals, 2):
            found.append(
                [a.low <= b.high and b.low <= a.high for a, b in zip(first, second, strict=True)]
            )
    return np.array(found)
