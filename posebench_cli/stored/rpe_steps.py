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
    having = {m: method for m, (method, _) in methods.items() if _RPE[0] in method.metric_names}
    if len(results) == 1:
        # Its methods were scored together, unless it is itself a table that left out the RPE.
        return bool(having) or not any(map(steps_by_scene, errors.values()))
    known: dict[str, object] = {}
    for label, method in having.items():
        steps: Mapping[str, object]
        if all(each in errors for each in having):
            steps = steps_by_scene(errors[label])
        else:
            # An earlier version's result tells only how many steps it has.
            rows = method.summary[method.summary["metric"] == _RPE[0]]
            steps = dict(zip(rows["group"], rows["n"], strict=True))
        if any(known.setdefault(scene, own) != own for scene, own in steps.items()):
            return False
    return True


def without_rpe(scores: Scores, asked: Sequence[str]) -> Scores:
    for name in set(_RPE) & set(asked):
        raise InputError(f"{name} cannot be given here: {_CAUSE}")

    def kept(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[~rows["metric"].isin(_RPE)].reset_index(drop=True)

    methods = {m: replace(own, summary=kept(own.summary)) for m, own in scores.methods.items()}
    return replace(scores, methods=methods, pairs=kept(scores.pairs))
