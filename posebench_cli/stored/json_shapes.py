"""What the JSON of `eval` and `compare` must look like to be read back."""

from posebench_cli.errors.shapes import NUMBER, NUMBER_OR_NULL, TEXT_OR_NULL

_COUNTS = {"queries": int, "missing": int, "invalid": int, "*": int}
_WARNING = {"code": str, "message": str, "file": TEXT_OR_NULL, "lines": [int], "names": [str]}
_FIT = {
    "estimator": str,
    "scale": NUMBER,
    "uncertainty_px": NUMBER_OR_NULL,
    "rotation_rms_deg": NUMBER_OR_NULL,
    "cameras?": int,
}
_METHOD = {
    "counts": _COUNTS | {"extra": int},
    "group_counts?": {"*": _COUNTS},
    "notes?": [str],
    "remarks?": [str],
    "coverage_percent?": NUMBER,
    "run_count?": int,
    "run_sources?": [str],
    "fits?": [_FIT],
    "warnings?": [_WARNING],
}
_SUMMARY_ROW = {
    "group": str,
    "metric": str,
    "value": NUMBER_OR_NULL,
    "low": NUMBER_OR_NULL,
    "high": NUMBER_OR_NULL,
    "n": int,
    "effective_n": NUMBER_OR_NULL,
    "runs?": int,
    "run_std?": NUMBER_OR_NULL,
    "lost_runs?": int,
}
_PAIR_ROW = {
    "a": str,
    "b": str,
    "group": str,
    "metric": str,
    "difference": NUMBER_OR_NULL,
    "low": NUMBER_OR_NULL,
    "high": NUMBER_OR_NULL,
    "p_value": NUMBER_OR_NULL,
    "p_holm": NUMBER_OR_NULL,
    "significant": bool,
    "closer_percent?": NUMBER_OR_NULL,
    "farther_percent?": NUMBER_OR_NULL,
    "shared_images?": int,
}
_DISAGREEMENT = {
    "a": str,
    "b": str,
    "metric": str,
    "num_only_a": int,
    "num_only_b": int,
    "only_a?": [str],
    "only_b?": [str],
}
_DEPTH_BAND = {"group": str, "nearest": NUMBER, "farthest": NUMBER, "position_per_px": NUMBER}
_SHARED = {
    "signature": str,
    "settings": {"thresholds": list, "pose_thresholds": list, "metrics?": [str]},
    "query_origin": str,
    "notes": [str],
    "shared_notes?": [str],
    "titles?": {"*": str},
    "sole_group?": TEXT_OR_NULL,
    "scenes?": [str],
    "scene_digests?": {"*": str},
    "depth_bands?": [_DEPTH_BAND],
    "images?": list,
    "warnings": [_WARNING],
}

EVALUATION = _METHOD | _SHARED | {"method?": str, "rank_by?": str, "summary": [_SUMMARY_ROW]}
COMPARISON = _SHARED | {
    "methods": [_METHOD | {"method": str, "rank": int}],
    "given_order?": [str],
    "rank_by": str,
    "baseline?": TEXT_OR_NULL,
    "summary": [_SUMMARY_ROW | {"method": str}],
    "pairs": [_PAIR_ROW],
    "disagreements": [_DISAGREEMENT],
}
