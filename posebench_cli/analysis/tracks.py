"""A scene's trajectories as a figure draws them: each run's path, and its error over time."""

from collections.abc import Mapping

import numpy as np

from posebench_cli.analysis.groups import moments_of
from posebench_cli.analysis.method_estimates import Estimator
from posebench_cli.arrays import Floats, Ints
from posebench_cli.errors.layout import Layout
from posebench_cli.errors.method import Run
from posebench_cli.errors.words import ALL, CENTRE_COLUMNS, ELAPSED, FRAME
from posebench_cli.metrics.metric import length_unit
from posebench_cli.metrics.trajectory import ATE
from posebench_cli.names import distinct_file_names
from posebench_cli.results.charts import Track, Trajectory
from posebench_cli.results.scores import Scores

_LEAST_GAP_S = 2
_LEAST_GAP_STEPS = 20


def of_scene(
    scores: Scores, methods: Mapping[str, Estimator], scene: Layout, title: str
) -> Trajectory:
    assert scene.path is not None
    ate = next(metric for metric in scores.metrics if metric.name == "ate_rmse")
    tracks = {}
    is_timed = False
    for label, method in methods.items():
        for index, layout in enumerate(method.errors.layouts):
            if layout.name == scene.name and layout.path is not None:
                best_first = np.argsort(method.run_values(ate, layout.group or ALL), kind="stable")
                runs = method.errors.runs
                names = distinct_file_names([run.scenes[index].source for run in runs])
                is_timed = any(_has_stamps(run, index) for run in runs)
                tracks[label] = [
                    _track(runs[run], names[run], index, layout, is_timed) for run in best_first
                ]
    return Trajectory(
        scene=scene.name,
        title=title,
        path=scene.path,
        is_timed=is_timed,
        duration_s=scene.moment_s and scene.moment_s * len(moments_of(scene)),
        unit=length_unit(scores.settings),
        tracks=tracks,
    )


def _has_stamps(run: Run, scene: int) -> bool:
    return bool(np.isfinite(run.table.numbers(ELAPSED)[run.rows(scene)]).any())


def _track(run: Run, name: str, scene: int, layout: Layout, is_timed: bool) -> Track:
    rows = run.rows(scene)
    keys = [ELAPSED if is_timed else FRAME, ATE, *CENTRE_COLUMNS]
    values = np.column_stack([run.table.numbers(key)[rows] for key in keys])
    is_lost = bool(np.isinf(values[:, 1]).any())
    order = np.argsort(values[:, 0], kind="stable")
    sequences = layout.sequences[run.scenes[scene].places]
    breaks = _breaks(values[order, 0], sequences[order], is_timed)
    values = np.insert(values[order], breaks, np.nan, axis=0)
    values[np.isinf(values)] = np.nan
    return Track(
        name=name,
        clock=values[:, 0],
        distances=values[:, 1],
        centres=values[:, 2:],
        is_lost=is_lost,
    )


def _breaks(clock: Floats, sequences: Ints, is_timed: bool) -> Ints:
    """The poses that start a sequence or end a long gap. A line to them would be made up."""
    is_break = np.diff(sequences) != 0
    if is_timed and len(clock) > 1:
        steps_s = np.diff(clock)
        is_break |= steps_s > max(_LEAST_GAP_S, _LEAST_GAP_STEPS * float(np.median(steps_s)))
    return np.flatnonzero(is_break) + 1
