"""The filter of `uncertainty` for a secret reference."""

from collections.abc import Iterable

from posebench_cli.analysis import secrecy
from posebench_cli.findings import Code, Finding
from posebench_cli.results.floors import ReferenceUncertainty


def filtered_floors(result: ReferenceUncertainty) -> ReferenceUncertainty:
    """How large the floors are may be told, but nothing of a single image or camera."""
    return ReferenceUncertainty(
        summary=result.summary,
        counts=result.counts,
        reasons=result.reasons,
        distributions=result.distributions,
        pair_floors_deg=result.pair_floors_deg,
        signature=result.signature,
        settings=secrecy.settings(result.settings),
        query_origin=secrecy.ORIGIN,
        warnings=_warnings_of_floors(result.warnings),
    )


def _warnings_of_floors(warnings: Iterable[Finding]) -> list[Finding]:
    """Only that the bundle floor is left out, without the model's path or size."""
    return [Finding(w.code, w.message) for w in warnings if w.code == Code.NO_BUNDLE_FLOOR]
