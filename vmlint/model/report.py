"""The result of a run, as every reporter is given it."""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from vmlint.model.estate import Problem
from vmlint.model.finding import Finding, Severity
from vmlint.model.rule import Rule


class NotChecked(Struct, frozen=True):
    rule: str  # `*` for all
    missing: str
    subjects: int


class Report(Struct, frozen=True, kw_only=True):
    findings: tuple[Finding, ...]  # the worst first
    not_checked: tuple[NotChecked, ...]
    errors: tuple[Problem, ...]
    notes: tuple[str, ...]
    skipped: tuple[str, ...]
    vms: int
    hosts: int
    suppressed: int = 0
    page: Callable[[str], Rule]  # read only when a rule is shown

    @property
    def complete(self) -> bool:
        return not self.errors

    @property
    def totals(self) -> dict[Severity, int]:
        seen = Counter(finding.severity for finding in self.findings)
        return {severity: seen[severity] for severity in sorted(Severity, reverse=True)}
