"""Refuse a bad value, and give a good one its only spelling, so that equal settings are equal."""

import math
import operator
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from posebench_cli.benchmarks import BENCHMARKS
from posebench_cli.findings import InputError, shorten
from posebench_cli.settings import column_words
from posebench_cli.settings.choices import (
    ALIGN_MODELS,
    CONVENTION_WORDS,
    ESTIMATORS,
    MAX_RESAMPLES,
    MAX_THRESHOLDS,
    METHODS,
    METRES_PER_UNIT,
    MIN_RESAMPLES,
    OVER_RUNS,
    PAIR_THRESHOLDS,
    PATH_FIELDS,
    PIXEL_ERRORS,
    POINT_SOURCES,
    RESIZINGS,
)
from posebench_cli.settings.spelling import (
    convention_words,
    parse_pose_threshold,
    spell_convention,
    spell_option,
    spell_threshold,
)

_SWITCHES = (
    "only_submitted",
    "by_depth",
    "uncertainty",
    "fixed_points",
    "no_bundle",
    "keep_outliers",
    "no_intervals",
    "independent",
    "summary_only",
    "own_cameras",
    "interpolate",
)
_DELTA = re.compile(r"(?i)\s*([-+.\de]+)\s*(m|cm|mm|s)?\s*")


class _RefusedError(Exception):
    """Its argument completes a sentence that starts with the option."""


def tidied(name: str, value: object) -> Any:
    """The value as `Settings` keeps it in the field of this name."""
    option = spell_option(name)
    try:
        return _TIDY[name](_plain(value))
    except _RefusedError as cause:
        raise InputError(f"{option} {cause}") from None
    except (TypeError, ValueError, AttributeError, OverflowError):
        raise InputError(f"{option} cannot be {shorten(repr(value))}") from None


def _plain(value: Any) -> Any:
    """A numpy scalar as Python's own, which JSON can hold."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise _RefusedError(f"takes True or False, not {shorten(repr(value))}")
    return value


def _float(value: Any) -> float:
    """Python would take True for 1."""
    if isinstance(_plain(value), bool):
        raise TypeError
    return float(value)


def _path(value: Any) -> str:
    path = os.fspath(value)
    if not isinstance(path, str):
        raise TypeError
    return path


def _several(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str | bytes):
        raise _RefusedError(f"takes a list, not the text {shorten(repr(values))}")
    return [_plain(value) for value in values]


def _choice(choices: Collection[str], value: str) -> str:
    if value not in choices:
        raise _RefusedError(f"takes {', '.join(choices)}; not {shorten(repr(value))}")
    return value


def _number(kind: Callable[[Any], Any], low: float, high: float, rule: str) -> Callable[[Any], Any]:
    def tidy(value: Any) -> Any:
        if isinstance(value, str | bool) or not low <= kind(value) <= high:
            raise _RefusedError(rule)
        return kind(value)

    return tidy


def _require_thresholds(thresholds: Sequence[Sequence[float]]) -> None:
    if not 1 <= len(thresholds) <= MAX_THRESHOLDS:
        raise _RefusedError(f"takes 1 to {MAX_THRESHOLDS} thresholds")
    if not all(0 < part < math.inf for threshold in thresholds for part in threshold):
        raise _RefusedError("takes positive, finite numbers")


def _thresholds(values: Iterable[float]) -> tuple[float, ...]:
    found = tuple(sorted({_float(value) for value in _several(values)}))
    _require_thresholds([(value,) for value in found])
    return found


def _pose_thresholds(values: Iterable[Any]) -> tuple[tuple[float, float], ...]:
    pairs = []
    for value in _several(values):
        position, degrees = parse_pose_threshold(value) if isinstance(value, str) else value
        pairs.append((_float(position), _float(degrees)))
    found = tuple(dict.fromkeys(pairs))
    _require_thresholds(found)
    return found


def _depth_range(values: Iterable[float]) -> tuple[float, ...]:
    """Empty stands for any depth. JSON has no infinity, so an export has None in its place."""
    found = tuple(math.inf if value is None else _float(value) for value in _several(values))
    if not found:
        return ()
    if len(found) != 2 or not 0 <= found[0] < found[1]:
        raise _RefusedError("takes the least and the greatest depth, as in 0.3,10")
    return found


def _delta(value: int | str) -> int | str:
    parts = _DELTA.fullmatch(str(value))
    size = float(parts[1]) if parts else 0.0
    unit = (parts[2] or "").lower() if parts else ""
    if not unit and size.is_integer() and 1 <= size <= 10**9:
        return int(size)
    if not unit or not 0 < size < math.inf:
        raise _RefusedError("must be a number of poses from 1, or metres or seconds as in 1m or 1s")
    if unit == "s":
        return f"{spell_threshold(size)}s"
    return f"{spell_threshold(size * METRES_PER_UNIT[unit])}m"


def _sensor_offset(value: str | Iterable[float]) -> tuple[float, ...]:
    parts = re.findall(r"[^\s,;\[\]]+", value) if isinstance(value, str) else value
    numbers = tuple(map(_float, parts))
    if len(numbers) != 7 or not all(map(math.isfinite, numbers)):
        raise _RefusedError("takes the seven numbers 'qw qx qy qz tx ty tz'")
    if abs(math.hypot(*numbers[:4]) - 1) > 0.01:
        raise _RefusedError("must start with a unit quaternion, as in '1 0 0 0 0.1 0 0'")
    return numbers


def _convention(text: str | None) -> str:
    words = convention_words("" if text is None else text)
    for word in sorted(words):
        _choice((*CONVENTION_WORDS, "cam-to-world"), word)
    if {"world-to-cam", "inverse-rotation"} <= words:
        raise _RefusedError("cannot be both world to camera and camera to world")
    return spell_convention(words)


def _columns(text: str | None) -> str:
    if text is None or text == "":
        return ""
    try:
        return " ".join(column_words.parse(text).words)
    except ValueError as error:
        raise _RefusedError(str(error)) from None


def _reference_columns(text: str | None) -> str:
    words = _columns(text)
    if "confidence" in words.split():
        raise _RefusedError("takes no confidence, which only a submission has. Write _")
    return words


def _column(value: int | str) -> int | str:
    """A column's number from 1, or its title."""
    if isinstance(value, str) and re.search(r"[^\W\d_]", value):
        return value.strip()
    is_whole = re.fullmatch(r"\s*[0-9]+\s*", str(value))
    if not is_whole or int(value) < 1:
        raise _RefusedError("takes a column's number, counted from 1, or its title in the header")
    return int(value)


def _names(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str.strip(value) for value in _several(values)))


def _attributes(values: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_path, [values] if isinstance(values, str) else values)))


_TIDY: Mapping[str, Callable[[Any], Any]] = {
    "thresholds": _thresholds,
    "pose_thresholds": _pose_thresholds,
    "pair_thresholds": _thresholds,
    "depth_range": _depth_range,
    **dict.fromkeys(("convention", "reference_convention"), _convention),
    **dict.fromkeys(("metrics", "scenes"), _names),
    **dict.fromkeys(PATH_FIELDS, _path),
    **dict.fromkeys(_SWITCHES, _switch),
    "points": partial(_choice, POINT_SOURCES),
    "pixel_error": partial(_choice, PIXEL_ERRORS),
    "method": partial(_choice, METHODS),
    "align": partial(_choice, ALIGN_MODELS),
    "estimator": partial(_choice, ("auto", *ESTIMATORS, "all")),
    "benchmark": partial(_choice, BENCHMARKS),
    "pairs": partial(_choice, PAIR_THRESHOLDS),
    "confidence": _number(
        float, 0.5, 0.9999, "must be a fraction from 0.5 to 0.9999, such as 0.95"
    ),
    "resamples": _number(
        operator.index,
        MIN_RESAMPLES,
        MAX_RESAMPLES,
        f"must be from {MIN_RESAMPLES} to {MAX_RESAMPLES:,}",
    ),
    "seed": _number(operator.index, 0, math.inf, "must be a whole number, and not negative"),
    "by": _attributes,
    "delta": _delta,
    "confidence_column": _column,
    "columns": _columns,
    "reference_columns": _reference_columns,
    "resize": partial(_choice, RESIZINGS),
    "sensor_offset": _sensor_offset,
    "over_runs": partial(_choice, OVER_RUNS),
    "length_unit": partial(_choice, ("", *METRES_PER_UNIT)),
    "min_coverage": _number(float, 0, 100, "must be a percentage from 0 to 100"),
    "depth_scale": _number(float, 1e-9, 1e9, "must be positive, such as 1000 for millimetres"),
    "max_time_diff": _number(float, 0, 1e30, "must be a time in seconds, and not negative"),
    "time_offset": _number(float, -1e30, 1e30, "must be a time in seconds"),
}
