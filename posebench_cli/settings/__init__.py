"""Every setting that moves a number. Nothing here loads numpy, so `--help` stays quick."""

from posebench_cli.settings.choices import (
    ALIGN_MODELS,
    CONVENTION_WORDS,
    ESTIMATORS,
    MAX_RESAMPLES,
    METHODS,
    METRES_PER_UNIT,
    MIN_RESAMPLES,
    OVER_RUNS,
    PAIR_THRESHOLDS,
    PATH_FIELDS,
    PIXEL_ERRORS,
    POINT_SOURCES,
    Estimator,
    PathLike,
)
from posebench_cli.settings.fields import DEFAULTS, Settings
from posebench_cli.settings.spelling import (
    convention_words,
    parse_pose_threshold,
    spell_convention,
    spell_option,
    spell_threshold,
)

__all__ = [
    "ALIGN_MODELS",
    "CONVENTION_WORDS",
    "DEFAULTS",
    "ESTIMATORS",
    "MAX_RESAMPLES",
    "METHODS",
    "METRES_PER_UNIT",
    "MIN_RESAMPLES",
    "OVER_RUNS",
    "PAIR_THRESHOLDS",
    "PATH_FIELDS",
    "PIXEL_ERRORS",
    "POINT_SOURCES",
    "Estimator",
    "PathLike",
    "Settings",
    "convention_words",
    "parse_pose_threshold",
    "spell_convention",
    "spell_option",
    "spell_threshold",
]
