"""Score visual localisation by maximum reprojection difference, with error bars."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from posebench_cli.version import __version__ as __version__

if TYPE_CHECKING:
    from posebench_cli.alignment.fitting import Fit
    from posebench_cli.api.alignment import align, align_points, align_scenes
    from posebench_cli.api.checking import check
    from posebench_cli.api.combination import combine
    from posebench_cli.api.conversion import Conversion, convert
    from posebench_cli.api.evaluation import compare, evaluate
    from posebench_cli.api.reading import read_reference, read_submission
    from posebench_cli.api.result import Comparison, Evaluation, read_result
    from posebench_cli.api.uncertainty import reference_uncertainty
    from posebench_cli.findings import Code, Finding, InputError
    from posebench_cli.records.lists import PointSet
    from posebench_cli.records.pose_set import PoseSet
    from posebench_cli.results.alignment import Alignment
    from posebench_cli.results.checks import CheckResult
    from posebench_cli.results.floors import ReferenceUncertainty
    from posebench_cli.results.scores import DepthBand, Disagreement, Method
    from posebench_cli.running import Runner
    from posebench_cli.settings import Settings

__all__ = [
    "Alignment",
    "CheckResult",
    "Code",
    "Comparison",
    "Conversion",
    "DepthBand",
    "Disagreement",
    "Evaluation",
    "Finding",
    "Fit",
    "InputError",
    "Method",
    "PointSet",
    "PoseSet",
    "ReferenceUncertainty",
    "Runner",
    "Settings",
    "align",
    "align_points",
    "align_scenes",
    "check",
    "combine",
    "compare",
    "convert",
    "evaluate",
    "read_reference",
    "read_result",
    "read_submission",
    "reference_uncertainty",
]

_NAMES_BY_MODULE = {
    "alignment.fitting": ("Fit",),
    "api.alignment": ("align", "align_points", "align_scenes"),
    "api.checking": ("check",),
    "api.combination": ("combine",),
    "api.conversion": ("Conversion", "convert"),
    "api.evaluation": ("compare", "evaluate"),
    "api.reading": ("read_reference", "read_submission"),
    "api.result": ("Comparison", "Evaluation", "read_result"),
    "api.uncertainty": ("reference_uncertainty",),
    "findings": ("Code", "Finding", "InputError"),
    "records.lists": ("PointSet",),
    "records.pose_set": ("PoseSet",),
    "results.alignment": ("Alignment",),
    "results.checks": ("CheckResult",),
    "results.floors": ("ReferenceUncertainty",),
    "results.scores": ("DepthBand", "Disagreement", "Method"),
    "running": ("Runner",),
    "settings": ("Settings",),
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `posebench --help` does not wait for numpy and pandas."""
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
