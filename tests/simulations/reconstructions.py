"""Coverage of the pair and trajectory metrics, from simulated poses through `evaluate`.

The truth is the metric over all of the trials' images together.
"""

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from posebench_cli import Settings, compare, evaluate, read_reference
from tests.simulations.processes import video

PAIR_METRICS = ["pair_auc@3", "pair_auc@30", "rra@3", "rta@3"]
TRAJECTORY_METRICS = ["rpe_rmse", "rpe_rotation_rmse_deg", "drift_percent", "drift_deg_per_100m"]


def poses(world_from_cam, centres):
    turns = world_from_cam.inv()
    numbers = np.c_[np.roll(turns.as_quat(), 1, axis=1), -turns.apply(centres)]
    return {f"{index:05}.jpg": row for index, row in enumerate(numbers)}


def photos(rng, images, noise_deg, failures, methods=1):
    """Scattered cameras, and estimates of uneven quality, of which some are missing."""
    centres = rng.standard_normal((images, 3))
    turns = Rotation.from_quat(rng.standard_normal((images, 4)))
    noise, found = np.radians(noise_deg) * np.exp(rng.standard_normal((images, 1)) / 2), []
    for _ in range(methods):
        twists, shifts = noise * rng.standard_normal((2, images, 3))
        estimate = poses(Rotation.from_rotvec(twists) * turns, centres + shifts)
        found.append({name: row for name, row in estimate.items() if rng.random() >= failures})
    return poses(turns, centres), *found


def drive(rng, steps, correlation=0, tails=0, noise=1):
    """A level road in strides of 1 m, as odometry with 1 cm and 1 mrad of noise a stride sees it.

    `tails` is the deviation of the logarithm of the noise's size.
    """
    sizes = noise * np.exp(tails * video(rng, (1, steps), correlation))
    slips, bends, *_ = np.split(sizes * video(rng, (3, steps), correlation), [2])
    headings = 0.5 + np.cumsum(0.001 * bends)  # Identities would be taken for placeholders.
    turns = Rotation.from_rotvec(np.outer(headings, [0, 1, 0]))
    strides = np.c_[0.01 * slips[0], np.zeros(steps), 1 + 0.01 * slips[1]]
    return poses(turns, np.cumsum(turns.apply(strides), axis=0))


def _coverage(results, metrics):
    """(metrics, 3): the truth, the share covered and the mean width."""
    rows = [x.summary.set_index("metric").loc[metrics, ["value", "low", "high"]] for x in results]
    values, lows, highs = np.transpose(rows, (2, 1, 0))
    powers = np.array([[2 if metric.startswith("rpe") else 1] for metric in metrics])
    truths = np.mean(values**powers, axis=1, keepdims=True) ** (1 / powers)
    covered = (lows <= truths) & (truths <= highs)
    return np.c_[truths, covered.mean(axis=1), (highs - lows).mean(axis=1)]


def pair_coverage(images, noise_deg, failures, trials, protocol="vggt"):
    rng, settings = np.random.default_rng(6), Settings(pairs=protocol, pair_thresholds=[3, 30])
    sets = (photos(rng, images, noise_deg, failures) for _ in range(trials))
    return _coverage((evaluate(*each, settings=settings) for each in sets), PAIR_METRICS)


def trajectory_coverage(steps, correlation, tails, trials):
    rng, settings = np.random.default_rng(7), Settings(metrics=TRAJECTORY_METRICS)
    road, metrics = drive(rng, steps, noise=0), TRAJECTORY_METRICS[: 4 if steps > 200 else 2]
    runs = (drive(rng, steps, correlation, tails) for _ in range(trials))
    return _coverage((evaluate(road, run, settings=settings) for run in runs), metrics)


def ate_coverage(runs, trials):
    rng, settings = np.random.default_rng(8), Settings(metrics=["ate_rmse"])
    road = drive(rng, 100, noise=0)
    sets = ([drive(rng, 100) for _ in range(runs)] for _ in range(trials))
    return _coverage((evaluate(road, each, settings=settings) for each in sets), ["ate_rmse"])[0]


def _rejections(contests, metrics, settings):
    p_values = []
    for reference, a, b in contests:
        tests = compare(reference, {"a": a, "b": b}, settings=settings).pairs
        p_values.append(tests.set_index("metric").loc[metrics, "p_value"])
    return np.mean(np.array(p_values) <= 0.05, axis=0)


def pair_rejections(images, trials):
    """How often two equal methods are called different."""
    rng, settings = np.random.default_rng(9), Settings(pairs="vggt", pair_thresholds=[3, 30])
    contests = (photos(rng, images, 1, 0.05, methods=2) for _ in range(trials))
    return _rejections(contests, PAIR_METRICS, settings)


def trajectory_rejections(steps, correlation, tails, trials):
    rng, settings = np.random.default_rng(10), Settings(metrics=TRAJECTORY_METRICS)
    road = drive(rng, steps, noise=0)
    runs = ([drive(rng, steps, correlation, tails) for _ in "ab"] for _ in range(trials))
    return _rejections(((road, *pair) for pair in runs), TRAJECTORY_METRICS, settings)


def scenes_with_noise(rng, scenes, ratio=1, runs=1, timed=False):
    """A reference and two methods, each of which draws its own level of noise for each scene.

    The second has `ratio` times the noise. A scene is 20 photos, or a drive of 30 strides.
    """
    reference = {}
    methods = {label: [{} for _ in range(runs)] for label in "ab"}
    for scene in map("scene{:03}".format, range(scenes)):
        centres = rng.standard_normal((20, 3))
        turns = Rotation.from_quat(rng.standard_normal((20, 4)))
        reference[scene] = drive(rng, 30, noise=0) if timed else poses(turns, centres)
        levels = np.exp(rng.standard_normal(2)) * [1, ratio]
        for own_runs, level in zip(methods.values(), levels, strict=True):
            for run in own_runs:
                twists, shifts = np.radians(level) * rng.standard_normal((2, 20, 3))
                noisy = poses(Rotation.from_rotvec(twists) * turns, centres + shifts)
                run[scene] = drive(rng, 30, noise=level) if timed else noisy
    return reference, methods


def scene_rejections(scenes, trials, settings, **kind):
    """How often `compare` calls those two methods different, by group and metric."""
    rng = np.random.default_rng(14)
    tests = []
    for _ in range(trials):
        reference, methods = scenes_with_noise(rng, scenes, **kind)
        pairs = compare(read_reference(reference), methods, settings=settings).pairs
        tests.append(pairs[pairs["group"].isin(["mean", "all"])])
    return pd.concat(tests).groupby(["group", "metric"])["significant"].mean()
