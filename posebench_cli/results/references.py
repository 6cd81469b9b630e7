"""A block of a table: all the methods that were scored against one reference."""

from dataclasses import dataclass

from posebench_cli.results.scores import Scores


@dataclass(frozen=True, kw_only=True)
class Reference:
    title: str = ""
    """It may be empty for the only one."""
    scores: Scores
