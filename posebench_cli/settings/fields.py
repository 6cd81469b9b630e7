"""The settings with their defaults, and the signature made from them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from posebench_cli.benchmarks import ANY_DATASET, BENCHMARKS, Dataset
from posebench_cli.findings import InputError
from posebench_cli.settings.choices import PAIR_THRESHOLDS, PathLike
from posebench_cli.settings.tidying import tidied
from posebench_cli.version import __version__

_USUAL_PROTOCOL = "vggt"


class _Unset(tuple[Any, ...]):
    """A default that a benchmark may replace. It stays one through `dataclasses.replace`."""


class _UnsetWord(str):
    """The same for a setting that is one word."""


class _UnsetNumber(int):
    """The same for a whole number."""


def _unset(column: int | None) -> int | None:
    return None if column is None else _UnsetNumber(column)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the command-line option of the same name."""

    thresholds: Sequence[float] = _Unset(ANY_DATASET.thresholds)
    """In pixels."""
    pose_thresholds: Sequence[tuple[float, float]] = _Unset(ANY_DATASET.pose_thresholds)
    """Position in model units, and degrees. Each may also be given as text, such as `5cm/5deg`."""
    points: str = _UnsetWord(ANY_DATASET.points)
    only_submitted: bool = False
    by_depth: bool = False
    by: Sequence[str] = ()
    """Each is `FILE:COLUMN` or `FILE:COLUMN:EDGES`. A single one needs no list."""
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
    pixel_error: str = _UnsetWord(ANY_DATASET.pixel_error)
    own_cameras: bool = False
    align_on: PathLike | None = None
    max_time_diff: float = 0.01
    time_offset: float = 0.0
    delta: int | str = 1
    """A number of poses, or a length or a time such as `1m` or `0.5s`."""
    pairs: str | None = _UnsetWord()
    """The protocol by which pairs are scored. If it is left out, it becomes vggt where
    `pair_thresholds` are given, and else None."""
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
    no_bundle: bool = False
    confidence_column: int | str | None = None
    """Where a submission's lines say how sure each pose is: a column's number from 1, or its
    title. `confidence` is something else, the level of the intervals."""
    columns: str = ""
    """What each column of a submission's table holds, as in `_ time[us] tx ty tz qx qy qz qw`."""
    reference_columns: str = ""
    resize: str | None = None
    """How the submission's images were made from the reference's: pad, crop or stretch."""

    independent: bool = False
    """Whether the images are separate photos, and no video. A benchmark may say so too."""
    interpolate: bool = False

    def __post_init__(self) -> None:
        for field in fields(self):
            if self._is_given(field.name):
                self._set(field.name, tidied(field.name, getattr(self, field.name)))
        self._resolve_pairs()
        self._fill(
            "pose_thresholds", _Unset(tidied("pose_thresholds", self.dataset.pose_thresholds))
        )
        self._fill("depth_range", _Unset(tidied("depth_range", self.dataset.depth_range)))
        self._fill("length_unit", _UnsetWord(self.dataset.length_unit))
        self._resolve_confidence_column()
        self._fill("points", _UnsetWord("depth" if self.depth else self.dataset.points))
        self._fill("thresholds", _Unset(tidied("thresholds", self.dataset.thresholds)))
        self._fill("pixel_error", _UnsetWord(self.dataset.pixel_error))
        self._set("independent", self.independent or self.dataset.has_separate_photos)

        if self.summary_only and self.only_submitted:
            raise InputError(
                "--summary-only cannot go with --only-submitted, by which a submission could "
                "single out an image"
            )
        if self.pair_protocol == "vggt" and any(t % 1 for t in self.pair_thresholds):
            raise InputError("--pair-thresholds: vggt counts whole degrees. Try --pairs colmap")

    def _resolve_confidence_column(self) -> None:
        """Declared columns say where it is, in place of the benchmark."""
        words = self.columns.split()
        declared = words.index("confidence") + 1 if "confidence" in words else None
        default = declared if words else self.dataset.confidence_column
        self._fill("confidence_column", _unset(default))
        if declared not in (None, self.confidence_column):
            raise InputError("--confidence-column cannot go with a confidence in --columns")

    def _resolve_pairs(self) -> None:
        """Afterwards, `pairs` alone says whether pairs were asked for."""
        if self._is_export_without_pairs():
            self._set("pair_thresholds", _Unset())
        has_thresholds = self._is_given("pair_thresholds")
        self._fill("pairs", _UnsetWord(_USUAL_PROTOCOL) if has_thresholds else None)
        self._fill("pair_thresholds", _Unset(PAIR_THRESHOLDS[self.pair_protocol]))

    def _is_export_without_pairs(self) -> bool:
        """An export spells out every default, `pairs=None` too. Its thresholds ask for nothing."""
        defaults = ("thresholds", "pose_thresholds", "points", "depth_range")
        return (
            self.pairs is None
            and self.pair_thresholds == PAIR_THRESHOLDS[_USUAL_PROTOCOL]
            and all(map(self._is_given, defaults))
        )

    def _is_given(self, name: str) -> bool:
        """False for a default that follows the benchmark or another setting, and for None."""
        value = getattr(self, name)
        if value is None:
            # Where a setting cannot be None, that is a given value, and a wrong one.
            may_be_none = getattr(Settings, name) is None or name == "pairs"
            return not may_be_none
        return not isinstance(value, _Unset | _UnsetWord | _UnsetNumber)

    def _fill(self, name: str, default: object) -> None:
        if not self._is_given(name):
            self._set(name, default)

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @property
    def dataset(self) -> Dataset:
        """What is known of the data and its tables. Without a benchmark, it is all defaults."""
        return BENCHMARKS[self.benchmark] if self.benchmark else ANY_DATASET

    @property
    def pair_protocol(self) -> str:
        """It also holds where only `metrics` asks for a metric of pairs."""
        return self.pairs or _USUAL_PROTOCOL

    @property
    def judges_by_bundle(self) -> bool:
        """Whether scores are judged against the bundle floor.

        Poses that need an alignment, or are scored in pairs, were made without the reference's map.
        """
        return self.uncertainty and bool(self.align or self.pairs) and not self.no_bundle

    @property
    def delta_parts(self) -> tuple[float, str]:
        """The size, and `m`, `s` or nothing for poses."""
        if isinstance(self.delta, int):
            return self.delta, ""
        return float(self.delta[:-1]), self.delta[-1]

    def signature(self, digest: str, count: int, scored: Sequence[str] = ()) -> str:
        """One line that says whether two results compare. `scored` comes from the metrics."""
        offset = ",".join(f"{number:.6g}" for number in self.sensor_offset or ())
        optional = {
            f"benchmark:{self.benchmark}": self.benchmark,
            "only-submitted": self.only_submitted,
            "by-depth": self.by_depth,
            f"convention:{self.convention}": self.convention,
            f"reference-convention:{self.reference_convention}": self.reference_convention,
            f"columns:{self.columns.replace(' ', ',')}": self.columns,
            f"reference-columns:{self.reference_columns.replace(' ', ',')}": self.reference_columns,
            f"resize:{self.resize}": self.resize,
            f"uncertainty:{self.method}": self.uncertainty,
            "floor:mean": self.uncertainty and self.pixel_error == "mean",
            "bundle-floor": self.judges_by_bundle,
            "no-bundle": self.uncertainty and self.no_bundle,
            "fixed-points": self.fixed_points,
            f"align:{self.align},{self.estimator}": self.align,
            "keep-outliers": self.keep_outliers,
            "align-on": self.align_on,
            "times": self.times,
            "interpolate": self.interpolate,
            "confidence-column": self.confidence_column,
            f"sensor-offset:{offset}": self.sensor_offset,
            "over-runs:median": self.over_runs == "median",
            "independent": self.independent,
            "no-intervals": self.no_intervals,
        }
        parts = [f"ref:{digest}", f"n:{count}", *scored]
        parts += [part for part, applies in optional.items() if applies]
        parts += [f"ci:{self.confidence:g}", f"resamples:{self.resamples}", f"seed:{self.seed}"]
        return "|".join([*parts, f"posebench:{__version__}"])


DEFAULTS = Settings()
