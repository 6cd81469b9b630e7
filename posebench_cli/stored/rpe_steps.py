"""Whether stored RPEs are over the steps that `compare` would have given their methods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from posebench_cli.analysis.signature import steps_by_scene
from posebench_cli.errors.method import Errors
from posebench_cli.findings import InputError
from posebench_cli.results.scores import Method, Scores
from posebench_cli.stored.labels import Stored

_CAUSE = (
    "the methods have poses at other moments, so their stored RPEs are over other steps. Score "
    "them in one `compare`, which shares the steps"
)
NOTE = f"No RPE: {_CAUSE}."
_RPE = ("rpe_rmse", "rpe_rotation_rmse_deg")


def agree(
    methods: Mapping[str, tuple[Method, Stored]],
    errors: Mapping[str, Errors],
    results: Sequence[Stored],
) -> bool:
    """`errors` has those of the methods that are analysed anew."""
    steps: dict[str, Mapping[str, object]] = {m: steps_by_scene(own) for m, own in errors.items()}
    stated = {m for m, (method, _) in methods.items() if _RPE[0] in method.metric_names}
    stepped = {label for label, own in steps.items() if own}
    # One result's methods were scored together, unless it is itself a table without the RPE.
    if len(results) == 1 and stepped <= stated:
        return True
    if not stated <= steps.keys():
        # An earlier version's result tells only how many steps it has.
        steps = {label: _step_counts(methods[label][0]) for label in stated}
        if stepped - stated:
            return False
    known: dict[str, object] = {}
    return all(
        known.setdefault(scene, own) == own
        for by_scene in steps.values()
        for scene, own in by_scene.items()
    )


def without_rpe(scores: Scores, asked: Sequence[str]) -> Scores:
    if wanted := [name for name in _RPE if name in asked]:
        raise InputError(f"{wanted[0]} cannot be given here: {_CAUSE}")

    def kept(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[~rows["metric"].isin(_RPE)].reset_index(drop=True)

    methods = {m: replace(own, summary=kept(own.summary)) for m, own in scores.methods.items()}
    return replace(scores, methods=methods, pairs=kept(scores.pairs))


def _step_counts(method: Method) -> dict[str, object]:
    rows = method.summary[method.summary["metric"] == _RPE[0]]
    return dict(zip(rows["group"], rows["n"], strict=True))
