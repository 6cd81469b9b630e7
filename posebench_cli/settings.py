"""Every setting that moves a number, and the signature made from them."""

import math
import operator
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias, get_args

from posebench_cli.benchmarks import BENCHMARKS, Benchmark
from posebench_cli.findings import InputError, shorten
from posebench_cli.version import __version__

PathLike: TypeAlias = str | os.PathLike[str]

POINT_SOURCES = ("observed", "visible", "depth", "virtual")
PIXEL_ERRORS = ("max", "mean")
CONVENTION_WORDS = (
    "position-first",
    "xyzw",
    "centre",
    "inverse-rotation",
    "opengl",
    "world-to-cam",
)
METHODS = ("bootstrap", "first-order", "monte-carlo", "subsample")
ALIGN_MODELS = ("rigid", "sim3", "yaw")
Estimator: TypeAlias = Literal["svd", "heiv", "pose"]
ESTIMATORS: tuple[Estimator, ...] = get_args(Estimator)
PAIR_THRESHOLDS = {"vggt": (3.0, 5.0, 30.0), "colmap": (0.5, 1.0, 5.0, 10.0)}
"""By protocol, in degrees."""
MIN_RESAMPLES, MAX_RESAMPLES = 20, 100_000
MAX_THRESHOLDS = 100
PATH_FIELDS = ("camera", "map", "depth", "align_on", "times")
OVER_RUNS = ("mean", "median")
METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}

_SYNONYMS = {"cam-to-world": ("centre", "inverse-rotation"), "center": ("centre",)}
_DELTA = re.compile(r"(?i)\s*([-+.\de]+)\s*(m|cm|mm|s)?\s*")
_POSE_THRESHOLD = re.compile(r"(?i)\s*(\S+?)\s*(m|cm|mm)?\s*/\s*(\S+?)\s*(deg|degrees?|°)?\s*")


class _Unset(tuple[Any, ...]):
    """A default that a benchmark may replace. It stays one through `dataclasses.replace`."""


class _UnsetWord(str):
    pass


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the command-line option of the same name."""

    thresholds: Sequence[float] = _Unset((10.0, 20.0, 50.0, 100.0))
    """In pixels."""
    pose_thresholds: Sequence[tuple[float, float]] = _Unset(((0.25, 2.0), (0.5, 5.0), (5.0, 10.0)))
    """Position in model units, and degrees. Each may also be given as text, such as `5cm/5deg`."""
    points: str = _UnsetWord("observed")
    only_submitted: bool = False
    by_depth: bool = False
    convention: str = ""
    seed: int = 0
    resamples: int = 1000
    confidence: float = 0.95
    uncertainty: bool = False
    method: str = "bootstrap"
    fixed_points: bool = False
    align: str | None = None
    estimator: str = "auto"
    keep_outliers: bool = False
    reference_convention: str = ""
    no_intervals: bool = False
    summary_only: bool = False
    metrics: Sequence[str] = ()
    """Names of metrics that are wanted even where they are no default, such as `ate_rmse`."""
    benchmark: str | None = None
    scenes: Sequence[str] = ()
    camera: PathLike | None = None
    map: PathLike | None = None
    depth: PathLike | None = None
    depth_scale: float = 1000.0
    depth_range: Sequence[float] = _Unset()
    pixel_error: str = "max"
    own_cameras: bool = False
    align_on: PathLike | None = None
    max_time_diff: float = 0.01
    time_offset: float = 0.0
    delta: int | str = 1
    """A number of poses, or a length or a time such as `1m` or `0.5s`."""
    pairs: str | None = None
    pair_thresholds: Sequence[float] = _Unset()
    min_coverage: float = 33.0
    """In percent."""
    over_runs: str = "mean"
    times: PathLike | None = None
    sensor_offset: Sequence[float] | None = None
    """qw qx qy qz tx ty tz, from the submission's sensor to the reference's. The shift is in
    the reference's unit."""
    length_unit: str = _UnsetWord("")
    """That in which tables show lengths, if the reference is in metres. It is no option: the
    benchmark gives it, or the reference's format."""

    def __post_init__(self) -> None:
        # One spelling for each value, so that equal settings give equal signatures.
        for name, tidy in _TIDY.items():
            if self.is_given(name):
                object.__setattr__(self, name, _tidied(name, tidy, getattr(self, name)))
        preset = self.preset
        filled = {
            "pose_thresholds": _Unset(_pose_thresholds((preset or Settings).pose_thresholds)),
            "depth_range": _Unset(map(float, (preset and preset.depth_range) or ())),
            "points": _UnsetWord("depth" if self.depth else "observed"),
            "length_unit": _UnsetWord(preset.length_unit if preset else ""),
            "pair_thresholds": _Unset(PAIR_THRESHOLDS[self.pair_protocol]),
        }
        for name, value in filled.items():
            if not self.is_given(name):
                object.__setattr__(self, name, value)
        if self.summary_only and self.only_submitted:
            raise InputError(
                "--summary-only cannot go with --only-submitted, by which a submission could "
                "single out an image"
            )
        if self.pair_protocol == "vggt" and any(t % 1 for t in self.pair_thresholds):
            raise InputError("--pair-thresholds: vggt counts whole degrees. Try --pairs colmap")

    def is_given(self, name: str) -> bool:
        """False for a default that follows the benchmark or another setting, and for None."""
        value = getattr(self, name)
        unset = value is None and getattr(Settings, name) is None
        return not (unset or isinstance(value, _Unset | _UnsetWord))

    @property
    def preset(self) -> Benchmark | None:
        return BENCHMARKS.get(self.benchmark or "")

    @property
    def pair_protocol(self) -> str:
        return self.pairs or "vggt"

    @property
    def delta_parts(self) -> tuple[float, str]:
        """The size, and `m`, `s` or nothing for poses."""
        if isinstance(self.delta, int):
            return self.delta, ""
        return float(self.delta[:-1]), self.delta[-1]

    def signature(self, digest: str, count: int, scored: Sequence[str] = ()) -> str:
        """One line that says whether two results compare. `scored` comes from the metrics."""
        optional = {
            f"benchmark:{self.benchmark}": self.benchmark,
            "only-submitted": self.only_submitted,
            "by-depth": self.by_depth,
            f"convention:{self.convention}": self.convention,
            f"reference-convention:{self.reference_convention}": self.reference_convention,
            f"uncertainty:{self.method}": self.uncertainty,
            "floor:mean": self.uncertainty and self.pixel_error == "mean",
            "fixed-points": self.fixed_points,
            f"align:{self.align},{self.estimator}": self.align,
            "keep-outliers": self.keep_outliers,
            "align-on": self.align_on,
            "sensor-offset:" + ",".join(f"{x:.6g}" for x in self.sensor_offset or ()): (
                self.sensor_offset
            ),
            "over-runs:median": self.over_runs == "median",
            "no-intervals": self.no_intervals,
        }
        fields = [f"ref:{digest}", f"n:{count}", *scored]
        fields += [field for field, applies in optional.items() if applies]
        fields += [f"ci:{self.confidence:g}", f"resamples:{self.resamples}", f"seed:{self.seed}"]
        return "|".join([*fields, f"posebench:{__version__}"])


def spell_threshold(*parts: float) -> str:
    return "/".join(f"{part:.15g}" for part in parts)


def spell_option(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_pose_threshold(text: str) -> tuple[float, float]:
    """`0.05/5`, or `5cm/5deg` for a model in metres. Raises ValueError."""
    parts = _POSE_THRESHOLD.fullmatch(text)
    if parts is None:
        raise ValueError(text)
    position = float(parts[1]) * METRES_PER_UNIT[(parts[2] or "m").lower()]
    return float(spell_threshold(position)), float(parts[3])


def convention_words(text: str) -> frozenset[str]:
    typed = text.lower().replace(",", " ").split()
    return frozenset(word for entry in typed for word in _SYNONYMS.get(entry, (entry,)))


def spell_convention(words: Iterable[str]) -> str:
    spelled = ",".join(sorted(words, key=CONVENTION_WORDS.index))
    return spelled.replace("centre,inverse-rotation", "cam-to-world")


class _RefusedError(Exception):
    """Its argument completes a sentence that starts with the option."""


def _tidied(name: str, tidy: Callable[[Any], Any], value: object) -> Any:
    option = spell_option(name)
    try:
        return tidy(value)
    except _RefusedError as cause:
        raise InputError(f"{option} {cause}") from None
    except (TypeError, ValueError, AttributeError, OverflowError):
        raise InputError(f"{option} cannot be {shorten(repr(value))}") from None


def _several(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str | bytes):
        raise _RefusedError(f"takes a list, not the text {shorten(repr(values))}")
    return list(values)


def _choice(choices: Collection[str], value: str) -> str:
    if value not in choices:
        raise _RefusedError(f"takes {', '.join(choices)}; not {shorten(repr(value))}")
    return value


def _number(kind: Callable[[Any], Any], low: float, high: float, rule: str) -> Callable[[Any], Any]:
    def tidy(value: Any) -> Any:
        if isinstance(value, str) or not low <= kind(value) <= high:
            raise _RefusedError(rule)
        return kind(value)

    return tidy


def _require_thresholds(thresholds: Sequence[Sequence[float]]) -> None:
    if not 1 <= len(thresholds) <= MAX_THRESHOLDS:
        raise _RefusedError(f"takes 1 to {MAX_THRESHOLDS} thresholds")
    if not all(0 < part < math.inf for threshold in thresholds for part in threshold):
        raise _RefusedError("takes positive, finite numbers")


def _thresholds(values: Iterable[float]) -> tuple[float, ...]:
    found = tuple(sorted({float(value) for value in _several(values)}))
    _require_thresholds([(value,) for value in found])
    return found


def _pose_thresholds(values: Iterable[Any]) -> tuple[tuple[float, float], ...]:
    pairs = (parse_pose_threshold(x) if isinstance(x, str) else x for x in _several(values))
    found = tuple(dict.fromkeys((float(position), float(degrees)) for position, degrees in pairs))
    _require_thresholds(found)
    return found


def _depth_range(values: Iterable[float]) -> tuple[float, ...]:
    found = tuple(float(value) for value in _several(values))
    if len(found) != 2 or not 0 <= found[0] < found[1]:
        raise _RefusedError("takes the least and the greatest depth, as in 0.3,10")
    return found


def _delta(value: int | str) -> int | str:
    parts = _DELTA.fullmatch(str(value))
    size = float(parts[1]) if parts else 0.0
    if parts and not parts[2] and size.is_integer() and 1 <= size <= 10**9:
        return int(size)
    if not (parts and parts[2] and 0 < size < math.inf):
        raise _RefusedError("must be a number of poses from 1, or metres or seconds as in 1m or 1s")
    unit = parts[2].lower()
    if unit == "s":
        return f"{spell_threshold(size)}s"
    return f"{spell_threshold(size * METRES_PER_UNIT[unit])}m"


def _sensor_offset(value: str | Iterable[float]) -> tuple[float, ...]:
    parts = re.findall(r"[^\s,;\[\]]+", value) if isinstance(value, str) else value
    numbers = tuple(map(float, parts))
    if len(numbers) != 7 or not all(map(math.isfinite, numbers)):
        raise _RefusedError("takes the seven numbers 'qw qx qy qz tx ty tz'")
    if abs(math.hypot(*numbers[:4]) - 1) > 0.01:
        raise _RefusedError("must start with a unit quaternion, as in '1 0 0 0 0.1 0 0'")
    return numbers


def _convention(text: str | None) -> str:
    words = convention_words(text or "")
    for word in sorted(words):
        _choice((*CONVENTION_WORDS, "cam-to-world"), word)
    if {"world-to-cam", "inverse-rotation"} <= words:
        raise _RefusedError("cannot be both world to camera and camera to world")
    return spell_convention(words)


def _names(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(value.strip() for value in _several(values)))


_TIDY: Mapping[str, Callable[[Any], Any]] = {
    "thresholds": _thresholds,
    "pose_thresholds": _pose_thresholds,
    "pair_thresholds": _thresholds,
    "depth_range": _depth_range,
    **dict.fromkeys(("convention", "reference_convention"), _convention),
    **dict.fromkeys(("metrics", "scenes"), _names),
    **dict.fromkeys(PATH_FIELDS, os.fspath),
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
    "delta": _delta,
    "sensor_offset": _sensor_offset,
    "over_runs": partial(_choice, OVER_RUNS),
    "length_unit": partial(_choice, ("", *METRES_PER_UNIT)),
    "min_coverage": _number(float, 0, 100, "must be a percentage from 0 to 100"),
    "depth_scale": _number(float, 1e-9, 1e9, "must be positive, such as 1000 for millimetres"),
    "max_time_diff": _number(float, 0, 1e30, "must be a time in seconds, and not negative"),
    "time_offset": _number(float, -1e30, 1e30, "must be a time in seconds"),
}

DEFAULTS = Settings()
