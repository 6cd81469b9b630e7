"""The full simulations: python -m tests.benchmarks.coverage [intervals|floors|alignment]..."""

import sys

import numpy as np

from tests.simulations import alignment, floors, intervals

TRIALS = 2000
SCENES = (0.99, 0.97, 0.9, 0.85, 0.8, 0.7, 0.35)
SERIES = [
    (98, 0, [0.7]), (98, 0, [0.98]), (1000, 0.9, [0.7]), (1000, 0.97, [0.7]), (1000, 0.97, [0.95]),
    (98, 0.9, [0.7]), (5, 0, [0.7]), (98, 0, SCENES), (1000, 0.97, SCENES),
]  # fmt: skip


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def of_intervals():
    row("Images", "Correlation", "Accuracy", "Accuracy (width)", "Binary (width)", "AUC", "Median")
    for images, correlation, accuracies in SERIES:
        series = (images, correlation, accuracies, TRIALS // min(len(accuracies), 2))
        shares = (100 * intervals.coverage("share", *series, binary) for binary in (False, True))
        row(
            images,
            correlation,
            f"{100 * accuracies[0]:g}" if len(accuracies) == 1 else "mean of 7 scenes",
            *(f"{covered:.1f} ({width:.1f})" for covered, width in shares),
            *(f"{100 * intervals.coverage(kind, *series)[0]:.1f}" for kind in ("area", "median")),
        )
    row("Independent images", "Taken as dependent at 70 %", "at 98 %")
    for images in (98, 1000):
        rates = (intervals.false_dependence(images, x, TRIALS) for x in (0.7, 0.98))
        row(images, *(f"{100 * rate:.1f}" for rate in rates))
    row("Images", "Correlation", "Accuracies", "Called different: accuracy", "AUC", "Median")
    for images, correlation in ((98, 0), (1000, 0.9), (1000, 0.97)):
        for accuracies in ((0.7, 0.7), (0.7, 0.85)):
            rates = (
                intervals.rejections(kind, images, correlation, accuracies, TRIALS)
                for kind in ("shares", "areas", "medians")
            )
            row(images, correlation, accuracies, *(f"{100 * rate:.1f}" for rate in rates))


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


if __name__ == "__main__":
    for part in sys.argv[1:] or ("intervals", "floors", "alignment"):
        {"intervals": of_intervals, "floors": of_floors, "alignment": of_alignment}[part]()
