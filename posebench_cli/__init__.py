"""Score visual localisation by maximum reprojection difference, with error bars."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from posebench_cli.version import __version__ as __version__

if TYPE_CHECKING:
    from posebench_cli.api.alignment import align, align_points, align_scenes
    from posebench_cli.api.checking import check
    from posebench_cli.api.conversion import Conversion, convert
    from posebench_cli.api.evaluation import Comparison, Evaluation, compare, evaluate
    from posebench_cli.api.reading import read_reference, read_submission
    from posebench_cli.api.uncertainty import reference_uncertainty
    from posebench_cli.findings import Finding, InputError
    from posebench_cli.records.lists import PointSet
    from posebench_cli.results.alignment import Alignment
    from posebench_cli.results.checks import CheckResult
    from posebench_cli.results.floors import ReferenceUncertainty
    from posebench_cli.running import Runner
    from posebench_cli.settings import Settings

__all__ = [
    "Alignment",
    "CheckResult",
    "Comparison",
    "Conversion",
    "Evaluation",
    "Finding",
    "InputError",
    "PointSet",
    "ReferenceUncertainty",
    "Runner",
    "Settings",
    "align",
    "align_points",
    "align_scenes",
    "check",
    "compare",
    "convert",
    "evaluate",
    "read_reference",
    "read_submission",
    "reference_uncertainty",
]

_HOMES = (
    "findings",
    "settings",
    "running",
    "records.lists",
    "api.reading",
    "api.alignment",
    "api.uncertainty",
    "api.checking",
    "api.evaluation",
    "api.conversion",
)


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `posebench --help` does not wait for numpy and pandas."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
