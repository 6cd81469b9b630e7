"""The values that settings may take."""

import os
from typing import Literal, TypeAlias, get_args

PathLike: TypeAlias = str | os.PathLike[str]

POINT_SOURCES = ("observed", "visible", "depth", "virtual")
PIXEL_ERRORS = ("max", "mean")
RESIZINGS = ("pad", "crop", "stretch")
CONVENTION_WORDS = (
    "position-first",
    "xyzw",
    "centre",
    "inverse-rotation",
    "opengl",
    "world-to-cam",
)
METHODS = ("bootstrap", "first-order", "monte-carlo", "subsample")
ALIGN_MODELS = ("rigid", "sim3", "yaw", "first")
Estimator: TypeAlias = Literal["svd", "heiv", "pose"]
ESTIMATORS: tuple[Estimator, ...] = get_args(Estimator)
PAIR_THRESHOLDS = {"vggt": (3.0, 5.0, 30.0), "colmap": (0.5, 1.0, 5.0, 10.0)}
"""By protocol, in degrees."""
MIN_RESAMPLES = 20
MAX_RESAMPLES = 100_000
MAX_THRESHOLDS = 100
PATH_FIELDS = ("camera", "map", "depth", "align_on", "times")
MARKS = ("tests", "second", "best")
MAX_BINS = 50
MAX_DIGITS = 9
OVER_RUNS = ("mean", "median")
METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
