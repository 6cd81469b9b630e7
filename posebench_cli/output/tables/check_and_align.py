"""What `check` and `align` print."""

import math
from collections.abc import Mapping

import numpy as np

from posebench_cli.alignment.fitting import PARAMETERS, Fit
from posebench_cli.findings import a_few, counted
from posebench_cli.geometry import rotations
from posebench_cli.output import text
from posebench_cli.output.text import significant
from posebench_cli.results.alignment import Alignment
from posebench_cli.results.checks import CheckResult


def check(result: CheckResult) -> str:
    counts = ", ".join(f"{key}: {count:,}" for key, count in result.counts.items())
    found = f"{counted(len(result.faults), 'fault')} found" if result.faults else "No faults found"
    unchecked = [f"Not checked: {'; '.join(result.unchecked)}."] if result.unchecked else []
    rules = [f"The file has {rule}." for rule in result.name_rules]
    if rules and not result.settings.benchmark:
        rules[-1] += " Servers differ: Aachen's takes base names, which --benchmark aachen checks."
    return text.paragraphs(map(str, result.faults), [f"{found} ({counts}).", *rules, *unchecked])


def alignments(by_scene: Mapping[str, Alignment]) -> str:
    return "\n".join(_alignment(scene, result) for scene, result in by_scene.items())


def _alignment(scene: str, result: Alignment) -> str:
    rows = [[f"{scene} ref_from_submission".strip(), *(fit.estimator for fit in result.fits)]]
    described = [_describe(fit, result.settings.align) for fit in result.fits]
    rows += [[title, *(column[title] for column in described)] for title in described[0]]
    best = result.favoured
    counts = result.counts
    outliers = f"{counted(counts['outliers'], 'outlier')} set aside"
    if best.outliers:
        outliers += f" ({a_few(best.outliers, 10)})"
    lines = [f"{counted(counts['pairs'], 'pair')}: {outliers}, {counts['unpaired']:,} unpaired."]
    if best.replicates is None:
        lines.append("Too few pairs to resample, so there are no error bars.")
    else:
        confidence = text.percent(result.settings.confidence)
        lines.append(
            f"+- is half of the {confidence} interval; rx, ry, rz are the rotation vector."
        )
    if len(result.fits) > 1 and (least := best.rotation_rms_deg):
        others = ", ".join(
            f"{fit.estimator}'s is {significant(fit.rotation_rms_deg / least, 2)} times as large"
            for fit in result.fits
            if fit is not best and fit.rotation_rms_deg
        )
        lines.append(f"The data favours {best.estimator} by its expected rotation error: {others}.")
    return text.paragraphs(text.columns(rows), lines, [result.signature])


def _describe(fit: Fit, model: str | None) -> dict[str, str]:
    transform = fit.ref_from_source
    margins = {} if fit.margins is None else dict(zip(PARAMETERS, fit.margins, strict=False))
    scale = float(transform.scale)
    rows = {}
    if fit.rigid:
        rows["scale"] = f"1 ({model})"
    else:
        rows["scale"] = _with_margin(scale, margins.get("log_scale", 0) * scale)
    for axis, angle in zip(PARAMETERS, np.degrees(rotations.log(transform.wxyz)), strict=False):
        rows[f"rotation {axis} (deg)"] = _with_margin(angle, math.degrees(margins.get(axis, 0)))
    for axis, shift in zip(PARAMETERS[3:], transform.translation, strict=False):
        rows[f"translation {axis}"] = _with_margin(shift, margins.get(axis, 0))
    rows["median position residual"] = significant(fit.median_position_error)
    if fit.median_rotation_error_deg is not None:
        rows["median rotation residual (deg)"] = significant(fit.median_rotation_error_deg)
    if fit.rotation_rms_deg is not None:
        rows["expected rotation error (deg)"] = significant(fit.rotation_rms_deg)
    return rows


def _with_margin(value: float, margin: float) -> str:
    """Both numbers are rounded at the margin's second significant digit."""
    if not margin:
        return f"{value:.7g}"
    decimals = min(max(1 - math.floor(math.log10(margin)), 0), 9)
    return f"{value:.{decimals}f} +- {margin:.{decimals}f}"
