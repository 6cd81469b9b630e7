"""An option is obeyed or refused. It has no effect only if the run does not take its step.

To be obeyed, it need not change the output: the median of one run is that run. Every score chooses
its queries, sums up its runs, seeds its random numbers and has a table, so a Makefile can give the
options of those steps to every method.

What the command line decides is refused before the work. What depends on the inputs is refused
after it, and before anything is written.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from posebench_cli.findings import InputError
from posebench_cli.settings import Settings

if TYPE_CHECKING:
    from posebench_cli.records.pose_set import PoseSet
    from posebench_cli.results.alignment import Alignment
    from posebench_cli.results.scores import Scores
    from posebench_cli.scoring.measure.measurement import Measurement

_OF_DEPTH = ("depth", "depth_scale", "depth_range")
_OF_CLOCKS = ("max_time_diff", "time_offset", "times", "interpolate")
_OF_FLOORS = ("method", "fixed_points", "no_bundle")
_NO_FLOOR = "here: no image has a floor, which needs a model with measured keypoints"
_TOO_FEW = "here: there are too few pairs to resample"


def require(has_effect: object, lack: str, *names: str) -> None:
    """Unless `has_effect` is true, refuse the first of these options that was typed.

    The names are those of the command's parameters. `lack` follows the words "has no effect".
    """
    if has_effect:
        return
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name in names and source is ParameterSource.COMMANDLINE:
            raise InputError(f"{option.opts[0]} has no effect {lack}")


def of_points(settings: Settings) -> None:
    lack = f"on {settings.points} points. Use --points depth"
    require(settings.points == "depth", lack, *_OF_DEPTH)


def of_matching_and_fit(settings: Settings) -> None:
    has_lists = settings.align_on or settings.by
    require(not settings.interpolate or has_lists, "with --interpolate", "max_time_diff")
    require(settings.align != "first", "on a fit to the first pose", "estimator", "keep_outliers")


def before_scoring(given: Mapping[str, Any], settings: Settings) -> None:
    require(given["report"], "without --report", "images")
    require(settings.uncertainty, "without --uncertainty", *_OF_FLOORS)
    require(settings.align or settings.pairs, "without --align or --pairs", "no_bundle")
    require(settings.align, "without --align", "estimator", "keep_outliers", "align_on", "output")
    require(not settings.no_intervals, "with --no-intervals", "confidence", "independent")
    require(not settings.summary_only, "with --summary-only, which gives no RPE", "delta")


def after_scoring(measurement: Measurement) -> None:
    """It is enough that an option has its effect on one method, in one scene."""
    settings = measurement.settings
    scenes = measurement.scenes
    runs = [run for own in measurement.methods for run in own]
    measured = {name for run in runs for name in run.table if run.table.has_values(name)}

    has_points = "point_source" in measured and "max_reproj_px" in measured
    reasons = [scene.why_no_points for scene in scenes if scene.why_no_points]
    lack = "here, since there are no pixel metrics"
    if reasons and not settings.summary_only:
        lack += f": {reasons[0]}"
    require(has_points, lack, "thresholds", "pixel_error", "by_depth", "own_cameras")
    require(has_points, lack, "points", "images", *_OF_DEPTH)
    require(has_points or "focal_error" in measured, lack, "camera")
    require("focal_error" in measured, "here: it needs cameras on both sides", "resize")

    gave_points = (runs[0].table["point_source"] == "visible").any()
    gave_camera = any("the map" in scene.camera_origin for scene in scenes)
    lack = "here: no query takes its points or its camera from it. Use --points visible"
    require(gave_points or gave_camera, lack, "map")

    lack = "without trajectory metrics. Ask for them with --metrics rpe_rmse"
    require("_ate" in measured, lack, "delta", "min_coverage")
    lack = "here: there is no RPE, which needs orientations and two poses that far apart"
    require("_rpe_rmse" in measured, lack, "delta")
    lack = "here: pairs need two queries, and orientations on both sides"
    require("_pair_loss" in measured, lack, "pairs", "pair_thresholds")
    _of_convention([run.submission for scene in scenes for run in scene.runs], "convention")
    _of_convention([scene.reference for scene in scenes], "reference_convention")
    require("floor_px" in measured, _NO_FLOOR, *_OF_FLOORS)


def after_combining(results: Iterable[Scores], settings: Settings) -> None:
    has_pixels = any(metric.panel == "reproj" for each in results for metric in each.metrics)
    require(has_pixels, "here, since no result has pixel metrics", "thresholds")
    lack = "on results that were scored with --no-intervals"
    require(not settings.no_intervals, lack, "confidence", "independent")


def before_alignment(point_pairs: bool) -> None:
    of_cameras = ("queries", "convention", "reference_convention", "scenes", "benchmark")
    lack = "on --point-pairs: it is for cameras"
    require(not point_pairs, lack, *of_cameras, *_OF_CLOCKS)
    require(not point_pairs, lack, "columns", "reference_columns", "independent")


def after_alignment(results: Iterable[Alignment]) -> None:
    require(
        any(each.favoured.replicates for each in results), _TOO_FEW, "confidence", "independent"
    )


def before_check(has_reference: bool) -> None:
    of_reference = ("reference_convention", "sensor_offset", "align", "points", "camera", "map")
    require(has_reference, "without a reference", "reference_columns")
    require(has_reference, "without a reference", *of_reference, *_OF_DEPTH, *_OF_CLOCKS)


def after_check(has_points: bool) -> None:
    lack = "here: the reference has no points to check. Give some with --map or --depth"
    require(has_points, lack, "points", "camera")


def after_floors(has_floors: bool) -> None:
    require(has_floors, _NO_FLOOR, *_OF_FLOORS)


def _of_convention(inputs: Sequence[PoseSet], name: str) -> None:
    """Refuse a typed `world-to-cam` if every file overrules it."""
    overruled = all(
        "world-to-cam" in poses.words and "inverse-rotation" in poses.declared for poses in inputs
    )
    require(not overruled, "here: the file itself states that it is camera to world", name)
