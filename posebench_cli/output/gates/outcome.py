"""What a gate found, and the coverage that a gate on a part of a run needs."""

import math
from typing import NamedTuple

from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.results.scores import Method, Scores


class Outcome(NamedTuple):
    has_passed: bool
    finding: str
    reference: str = ""
    """Its title, if there are several."""

    def __str__(self) -> str:
        under = f"under {self.reference}, " if self.reference else ""
        return f"gate {'passed' if self.has_passed else 'failed'}: {under}{self.finding}"


def coverages(result: Scores, method: Method, group: str) -> dict[str, float]:
    """In percent, by group: this one and each scene in it, since a mean would hide a short one."""
    groups = [group, *result.scenes] if group in (MEAN, ALL) else [group]
    rows = {each: method.row(COVERAGE.name, each) for each in groups}
    return {each: float(row["value"]) for each, row in rows.items() if row}


def shortfall(covered: dict[str, float], group: str, least_percent: float) -> str:
    """Why these coverages are too little for a gate on `group`. Empty if they are enough."""
    shortest = min(covered, key=covered.__getitem__, default=None)
    if shortest is None or covered[shortest] >= least_percent:
        return ""
    where = "the reference" if shortest == group else shortest
    # Rounded down, so that a run never seems to have the coverage that it lacks.
    percent = math.floor(round(10 * covered[shortest], 6)) / 10
    return (
        f"it covers {percent:.1f} % of {where}, and this gate needs {least_percent:g} %. "
        "Score with --min-coverage to change that"
    )
