"""The result of checking a submission."""

from dataclasses import dataclass, field

from posebench_cli.findings import Finding, counted
from posebench_cli.settings import Settings


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    settings: Settings
    faults: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    unchecked: list[str] = field(default_factory=list)
    """What the given inputs did not allow to be checked."""
    name_rules: list[str] = field(default_factory=list)
    """For an upload: how its names follow from the listed ones."""

    def __repr__(self) -> str:
        faults = counted(len(self.faults), "fault")
        return f"<CheckResult: {faults}, {counted(len(self.warnings), 'warning')}>"
