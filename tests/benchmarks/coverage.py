"""The full simulations, and the real-data checks: python -m tests.benchmarks.coverage [PART]..."""

import os
import sys
from pathlib import Path

import numpy as np

from posebench_cli.stats.statistic import AREA, MEDIAN, RMS, SHARE
from tests.simulations import (
    alignment,
    floors,
    images,
    precision,
    processes,
    reconstructions,
    wholes,
)
from tests.simulations.estimates import design
from tests.stats import published

TRIALS = 1000
VIDEOS = [(98, 0), (1000, 0.9), (1000, 0.97)]


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def percents(shares):
    return [f"{100 * share:.1f}" for share in np.ravel(shares)]


def outcomes(process, trials=TRIALS, statistics=(SHARE, MEDIAN, AREA), **keywords):
    found = [images.trial(each, process, trials, **keywords) for each in statistics]
    return [
        *(f"{100 * x.covers:.1f}; {100 * x.rejects:.1f}" for x in found),
        f"{100 * found[0].width:.1f}",
    ]


def of_video():
    row("Covers; false alarms", "Accuracy", "Median", "AUC", "Accuracy's width")
    every = processes.SHORT_MEMORY | processes.SLOW_DRIFT | processes.LONG_MEMORY
    for name, process in every.items():
        row(name, *outcomes(process))


def of_held_out():
    for name, process in processes.HELD_OUT.items():
        row(name, *outcomes(process))


def of_layouts(trials=TRIALS // 2):
    ar = processes.ar
    mixed = processes.SHORT_MEMORY["0.8 white + 0.2 AR(0.97)"]
    row("98 photos, declared", *outcomes(ar(0), trials, laid_out=design(98, independent=True)))
    row("98 photos", *outcomes(ar(0), trials, laid_out=design(98)))
    row("98 frames", *outcomes(ar(0.9), trials, laid_out=design(98)))
    row("Four folders", *outcomes(mixed, trials, laid_out=design(1000, folders=4)))
    row("A rig", *outcomes(images.rig(3, 0.8, ar(0.9)), trials, laid_out=design(900, cameras=3)))
    row("Three runs", *outcomes(ar(0), trials, laid_out=design(98), runs=3, run_noise=0.3))
    for accuracy in (0.9, 0.95, 0.99):
        row(accuracy, *outcomes(ar(0.97), trials, [SHARE], accuracies=(accuracy, accuracy)))
    row("RMS", *outcomes(ar(0.97), trials, [RMS]))
    row("Bursts", *percents([images.burst_coverage(share, trials)[0] for share in (0.05, 0.01)]))


def of_five_equal_methods(trials=TRIALS // 2):
    for name, process in processes.SHORT_MEMORY.items():
        row(name, *percents([images.false_leads(SHARE, process, trials)]))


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
    """POSEBENCH_PUBLISHED names a clone of tsattler/visloc_pseudo_gt_limitations."""
    if "POSEBENCH_PUBLISHED" not in os.environ:
        print("Skipped: POSEBENCH_PUBLISHED is not set.")
        return
    root = Path(os.environ["POSEBENCH_PUBLISHED"])
    scenes = []
    for path in sorted(root.glob("pgt/*/*/*_test.txt")):
        folder = root / "estimates" / path.parent.relative_to(root / "pgt")
        name = path.stem.removesuffix("_test")
        scenes.append(published.scene(path, sorted(folder.glob(f"{name}_*.txt"))))
    contests = published.contests(scenes)
    of_accuracies, of_differences, _ = published.agreements_of_sequences(scenes)
    found = {
        "Plain wins that are significant": published.significant_plain_wins(contests),
        "Separate intervals that tie": published.ties_of_separate_intervals(contests),
        "The same for medians": published.ties_of_separate_intervals(
            published.contests_of_medians(scenes)
        ),
        "Two sequences agree on an accuracy": of_accuracies,
        "On a difference": of_differences,
    }
    for name, flags in found.items():
        row(name, len(flags), *percents([sum(flags) / len(flags)]))


def of_pairs(trials=TRIALS // 2):
    row("Images", "Noise (deg)", "Missing", "Protocol", *reconstructions.PAIR_METRICS)
    for count, noise_deg, missing, protocol in (
        (30, 1, 0, "vggt"),
        (30, 1, 0.1, "vggt"),
        (30, 1, 0.1, "colmap"),
        (100, 1, 0.1, "vggt"),
    ):
        found = reconstructions.pair_coverage(count, noise_deg, missing, trials, protocol)
        row(count, noise_deg, missing, protocol, *percents(found[:, 1]))
    row("Equal methods called different", *percents(reconstructions.pair_rejections(30, trials)))


def of_trajectories(trials=TRIALS // 4):
    row("Poses", "Correlation", "Tails", *reconstructions.TRAJECTORY_METRICS)
    for drive in ((100, 0, 0), (400, 0, 0), (2000, 0, 0), (2000, 0.9, 0), (2000, 0.9, 0.5)):
        row(*drive, *percents(reconstructions.trajectory_coverage(*drive, trials)[:, 1]))
    rejected = reconstructions.trajectory_rejections(2000, 0.9, 0.5, trials)
    row("Equal methods called different", *percents(rejected))
    for runs in (3, 5):
        row(f"ATE over {runs} runs", *percents(reconstructions.ate_coverage(runs, trials)[1]))


def of_runs(trials=TRIALS // 2):
    row("Runs", "Mean: covers", "False alarms", "Median, a tenth lost: covers", "False alarms")
    for runs in (3, 5, 10):
        shares = [
            wholes.run_coverage(runs, trials),
            wholes.run_rejections(runs, trials),
            wholes.run_coverage(runs, trials, "median", lost=0.1, spread=0.5),
            wholes.run_rejections(runs, trials, "median", lost=0.1),
        ]
        row(runs, *percents(shares))


def of_scenes(trials=TRIALS // 2):
    row("Scenes", "Covers", "False alarms", "Finds five times the noise")
    for name, statistic in wholes.STATISTICS.items():
        for scenes in (5, 20):
            shares = [
                wholes.coverage(statistic, scenes, trials),
                wholes.rejections(statistic, scenes, trials),
                wholes.rejections(statistic, scenes, trials // 4, ratio=5),
            ]
            row(f"{name}, {scenes}", *percents(shares))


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
