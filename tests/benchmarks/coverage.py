"""The full simulations, and the real-data checks: python -m tests.benchmarks.coverage [PART]..."""

import os
import sys
from pathlib import Path

import numpy as np

from posebench_cli import Settings
from posebench_cli.stats.statistic import SHARE
from tests.simulations import (
    alignment,
    floors,
    intervals,
    medians,
    precision,
    reconstructions,
    scenes,
)
from tests.stats import published

TRIALS = 2000
SCENES = (0.99, 0.97, 0.9, 0.85, 0.8, 0.7, 0.35)
SERIES = [
    (98, 0, [0.7]), (98, 0, [0.98]), (1000, 0.9, [0.7]), (1000, 0.97, [0.7]), (1000, 0.97, [0.95]),
    (98, 0.9, [0.7]), (5, 0, [0.7]), (98, 0, SCENES), (1000, 0.97, SCENES),
]  # fmt: skip
VIDEOS = [(98, 0), (1000, 0.9), (1000, 0.97)]


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def percents(shares):
    return [f"{100 * share:.1f}" for share in np.ravel(shares)]


def of_intervals():
    row("Images", "Correlation", "Accuracy", "Covered", "Width", "Binary", "AUC", "Median")
    for images, correlation, accuracies in SERIES:
        series = (images, correlation, accuracies, TRIALS // min(len(accuracies), 2))
        share, area, median = intervals.coverage(*series)
        (binary,) = intervals.coverage(*series, [SHARE], binary=True)
        accuracy = f"{100 * accuracies[0]:g}" if len(accuracies) == 1 else "mean of 7 scenes"
        row(images, correlation, accuracy, *percents([*share, binary[0], area[0], median[0]]))
    row("Independent images", "Taken as dependent")
    for images in (98, 1000):
        row(images, *percents(intervals.false_dependence(images, TRIALS)))
    row("Failures in bursts", "Covered", "Width")
    for failures in (0.02, 0.1):
        row(failures, *percents(intervals.burst_coverage(failures, TRIALS)))
    row("Moments of a rig", "Correlation", "Shared variance", "Covered", "Width")
    for rig in ((98, 0, 0.5), (98, 0, 0.95), (1000, 0.9, 0.5)):
        row(*rig, *percents(intervals.rig_coverage(*rig, TRIALS)))


def of_tests():
    row("Images", "Correlation", "Accuracies", "Called different: accuracy", "AUC", "Median")
    for accuracies in ((0.7, 0.7), (0.7, 0.85)):
        for video in VIDEOS:
            row(*video, accuracies, *percents(intervals.rejections(*video, accuracies, TRIALS)))


def of_runs():
    row("Images", "Correlation", "Runs", "Noise", "Covered: 3 statistics", "Called different: 3")
    for images, correlation in VIDEOS[:2]:
        for runs, noise in ((3, 0.1), (3, 0.3), (5, 0.1), (5, 0.3)):
            noisy = {"trials": TRIALS, "runs": runs, "run_noise": noise}
            covered = intervals.coverage(images, correlation, [0.7], **noisy)[:, 0]
            rejected = intervals.rejections(images, correlation, (0.7, 0.7), **noisy)
            row(images, correlation, runs, noise, *percents([covered, rejected]))


def of_confidence():
    row("Confidence", "Images", "Correlation", "Covered", "Width", "False alarms")
    for name, method in precision.METHODS.items():
        for video in VIDEOS:
            covered = precision.coverage(method, *video, TRIALS // 4)
            alarms = precision.rejections([method, method], *video, TRIALS // 4)
            row(name, *video, *percents([*covered, alarms]))
    row("Images", "Correlation", "Informative called different from useless")
    rivals = [precision.METHODS["informative"], precision.METHODS["useless"]]
    for video in VIDEOS:
        row(*video, *percents(precision.rejections(rivals, *video, TRIALS // 4)))


def of_published():
    if "POSEBENCH_REAL_DATA" not in os.environ:
        print("Published results: skipped, without POSEBENCH_REAL_DATA.")
        return
    real = Path(os.environ["POSEBENCH_REAL_DATA"])
    leads, overlaps = published.p_values_of_large_leads(real), published.overlaps_of_sequences(real)
    row("Leads of 30 points or more with p < 0.05", f"{np.sum(leads < 0.05)} of {len(leads)}")
    row("p for DSAC* against DFNet on fire", f"{published.fire_p_value(real):.2g}")
    row("Bounds that fall as the threshold loosens", published.falls_of_bounds(real))
    row(
        "Most errors in a median's interval", *percents(published.shares_inside_medians(real).max())
    )
    row("Two sequences' intervals that overlap", *percents(overlaps.mean()), f"of {overlaps.size}")


def of_pairs(trials=TRIALS // 2):
    row("Images", "Noise (deg)", "Missing", "Protocol", *reconstructions.PAIR_METRICS)
    for images, noise_deg, missing, protocol in (
        (30, 1, 0, "vggt"),
        (30, 1, 0.1, "vggt"),
        (30, 1, 0.1, "colmap"),
        (100, 1, 0.1, "vggt"),
    ):
        found = reconstructions.pair_coverage(images, noise_deg, missing, trials, protocol)
        row(images, noise_deg, missing, protocol, *percents(found[:, 1]))
    row("Equal methods called different", *percents(reconstructions.pair_rejections(30, trials)))


def of_trajectories(trials=TRIALS // 4):
    row("Poses", "Correlation", "Tails", *reconstructions.TRAJECTORY_METRICS)
    for drive in ((100, 0, 0), (400, 0, 0), (2000, 0, 0), (2000, 0.9, 0), (2000, 0.9, 0.5)):
        row(*drive, *percents(reconstructions.trajectory_coverage(*drive, trials)[:, 1]))
    rejected = reconstructions.trajectory_rejections(2000, 0.9, 0.5, trials)
    row("Equal methods called different", *percents(rejected))
    for runs in (3, 5):
        row(f"ATE over {runs} runs", *percents(reconstructions.ate_coverage(runs, trials)[1]))


def of_medians():
    row("Runs", "Errors", "Lost", "Covered", "Bounded", "Called different", "Found, if doubled")
    for runs in (3, 5, 10):
        for shape, lost in (("skewed", 0), ("Gaussian", 0), ("skewed", 0.1)):
            covered = medians.coverage(runs, shape, lost, TRIALS)
            rejected = [medians.rejections(runs, shape, lost, TRIALS, ratio) for ratio in (1, 2)]
            row(runs, shape, lost, *percents([*covered, *rejected]))


def of_scenes():
    row("Metric", "Scenes", "Covered", "Called different", "With shared noise", "Found, if 5 times")
    for name, statistic in scenes.STATISTICS.items():
        for count in (5, 20, 100):
            found = [
                scenes.coverage(statistic, count, TRIALS),
                scenes.rejections(statistic, count, TRIALS),
                scenes.rejections(statistic, count, TRIALS, shared=0.5),
                scenes.rejections(statistic, count, TRIALS, ratio=5),
            ]
            row(name, count, *percents(found))
    row("Scenes", "Noise at which one fails whole", "Called different")
    for count, threshold in ((5, 2.5), (5, 5), (20, 6), (20, 12), (100, 15)):
        row(count, threshold, *percents(scenes.saturated_rejections(count, 400, threshold)))
    print("Called different by `compare --pairs vggt`, on 5 scenes:")
    print(100 * reconstructions.scene_rejections(5, 400, Settings(pairs="vggt")))
    row("Pooled", "Scenes", "Called different", "Found, if 5 times")
    for name, statistic in scenes.POOLED.items():
        for count in (5, 20, 100):
            found = [scenes.pooled_rejections(statistic, count, TRIALS, x) for x in (1, 5)]
            row(name, count, *percents(found))


def of_floors():
    row("Noise", "Method", "Tracks of 2", "3", "6")
    cases = [
        ("Gaussian", method, False)
        for method in ("bootstrap", "first-order", "monte-carlo", "subsample")
    ]
    for noise, method, fixed in [
        *cases,
        ("Student, 3 dof", "bootstrap", False),
        ("Gaussian", "bootstrap", True),
    ]:
        found = (
            floors.coverage(length, 64, noise, method=method, fixed_points=fixed)
            for length in (2, 3, 6)
        )
        row(noise, method + " uncorrected" * fixed, *(f"{100 * share:.1f}" for share in found))


def of_alignment():
    row("Estimator", "Model", "Rotation error (deg)", "Joint region", "Intervals", "Points")
    for estimator in ("svd", "heiv", "pose"):
        for model in ("rigid", "sim3"):
            experiment = alignment.cameras if estimator == "pose" else alignment.stereo
            trials = alignment.run(experiment, estimator, model, 500)
            row(
                estimator,
                model,
                f"{trials.rotation_rms_deg:.3f}",
                *(f"{100 * x:.1f}" for x in trials[2:]),
            )
            if model == "rigid":
                units = np.repeat([np.degrees(1), 1000], 3)
                row(
                    "standard errors, one data set (deg, mm)",
                    *(units * trials.standard_errors[0]).round(3),
                )
                row("standard errors, 500 data sets", *(units * trials.errors.std(axis=0)).round(3))


PARTS = {name.removeprefix("of_"): part for name, part in globals().items() if name[:3] == "of_"}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
