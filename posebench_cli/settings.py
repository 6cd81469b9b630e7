"""Every setting that moves a number, and the signature made from them."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from posebench_cli.findings import InputError
from posebench_cli.version import __version__

POINT_SOURCES = ("observed", "visible")
CONVENTION_WORDS = ("position-first", "xyzw", "centre", "inverse-rotation", "opengl")
METHODS = ("bootstrap", "first-order", "monte-carlo", "subsample")
ALIGN_MODELS = ("rigid", "sim3")
ESTIMATORS = ("svd", "heiv", "pose")
MIN_RESAMPLES, MAX_RESAMPLES = 20, 100_000
MAX_THRESHOLDS = 100

_SYNONYMS = {"cam-to-world": ("centre", "inverse-rotation"), "center": ("centre",)}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the command-line option of the same name."""

    thresholds: Sequence[float] = (10.0, 20.0, 50.0, 100.0)
    """In pixels."""
    pose_thresholds: Sequence[tuple[float, float]] = ((0.25, 2.0), (0.5, 5.0), (5.0, 10.0))
    """Position in model units, and degrees."""
    points: str = "observed"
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

    def __post_init__(self) -> None:
        pixels = tuple(sorted(set(map(float, self.thresholds))))
        poses = tuple(dict.fromkeys((float(p), float(r)) for p, r in self.pose_thresholds))
        # One spelling for each value, so that equal settings give equal signatures.
        object.__setattr__(self, "thresholds", pixels)
        object.__setattr__(self, "pose_thresholds", poses)
        object.__setattr__(self, "convention", spell_convention(convention_words(self.convention)))
        _require_thresholds("--thresholds", [(pixel,) for pixel in pixels])
        _require_thresholds("--pose-thresholds", poses)
        _require_choice("--points", self.points, POINT_SOURCES)
        _require_choice("--method", self.method, METHODS)
        _require_choice("--estimator", self.estimator, ("auto", *ESTIMATORS, "all"))
        if self.align is not None:
            _require_choice("--align", self.align, ALIGN_MODELS)
        if not 0.5 <= self.confidence <= 0.9999:
            raise InputError("--confidence must be a fraction from 0.5 to 0.9999, such as 0.95")
        if not MIN_RESAMPLES <= self.resamples <= MAX_RESAMPLES:
            raise InputError(f"--resamples must be from {MIN_RESAMPLES} to {MAX_RESAMPLES:,}")
        if self.seed < 0:
            raise InputError("--seed must not be negative")

    def signature(self, digest: str, count: int, *, scores: bool = True) -> str:
        """One line that says whether two results can be compared."""
        fields = [f"ref:{digest}", f"n:{count}"]
        if scores:
            fields += [
                "px:" + ",".join(map(spell_threshold, self.thresholds)),
                "pose:" + ",".join(spell_threshold(*pair) for pair in self.pose_thresholds),
                f"points:{self.points}",
            ]
        optional = {
            "only-submitted": self.only_submitted,
            "by-depth": self.by_depth,
            f"convention:{self.convention}": self.convention,
            f"uncertainty:{self.method}": self.uncertainty,
            "fixed-points": self.fixed_points,
            f"align:{self.align},{self.estimator}": self.align,
            "keep-outliers": self.keep_outliers,
        }
        fields += [field for field, applies in optional.items() if applies]
        fields += [f"ci:{self.confidence:g}", f"resamples:{self.resamples}", f"seed:{self.seed}"]
        return "|".join([*fields, f"posebench:{__version__}"])


def spell_threshold(*parts: float) -> str:
    return "/".join(f"{part:.15g}" for part in parts)


def convention_words(text: str) -> frozenset[str]:
    typed = text.lower().replace(",", " ").split()
    words = [word for entry in typed for word in _SYNONYMS.get(entry, (entry,))]
    for word in words:
        _require_choice("--convention", word, (*CONVENTION_WORDS, "cam-to-world"))
    return frozenset(words)


def spell_convention(words: Iterable[str]) -> str:
    spelled = ",".join(sorted(words, key=CONVENTION_WORDS.index))
    return spelled.replace("centre,inverse-rotation", "cam-to-world")


def _require_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{option} takes {', '.join(choices)}; not {value!r}")


def _require_thresholds(option: str, thresholds: Sequence[tuple[float, ...]]) -> None:
    if not 1 <= len(thresholds) <= MAX_THRESHOLDS:
        raise InputError(f"{option} takes 1 to {MAX_THRESHOLDS} thresholds")
    if not all(0 < part < math.inf for threshold in thresholds for part in threshold):
        raise InputError(f"{option} takes positive, finite numbers")


DEFAULTS = Settings()
