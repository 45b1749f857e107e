"""A fix is proved by applying it to the model and judging the VM again, on every host that it may run on."""

from functools import cache

from msgspec.structs import replace

from vmlint.engine.judge import Judge, Key, Verdict, fits
from vmlint.engine.run import Run
from vmlint.model.finding import Finding, Severity
from vmlint.model.report import Report
from vmlint.model.values import Table
from vmlint.model.vm import Vm
from vmlint.topology.fleet import Placement

# An odd vCPU count is not the fix's doing: the finding that it mends was hiding it.
_MAY_SURFACE = ("uneven-numa-nodes", "")


def with_proofs(report: Report, run: Run) -> Report:
    @cache
    def holds(shape: Vm, placement: Placement, key: Key, changes: Table[str | None]) -> bool:
        return mends(run.judge, shape, shape.changed(changes), placement, {key})

    def prove(finding: Finding) -> Finding:
        vm, changes = finding.record, finding.fix.changes
        if not (changes and isinstance(vm, Vm)):
            return finding
        proved = holds(vm.shape(), run.placer.site(vm).placement, (finding.rule, finding.discriminator), changes)
        return replace(finding, fix=replace(finding.fix, proved=proved))

    return replace(report, findings=tuple(map(prove, report.findings)))


def mends(judge: Judge, before: Vm, after: Vm, placement: Placement, findings: set[Key]) -> bool:
    """Whether the findings go, and no error or warning comes or grows."""
    elsewhere = [replace(placement, candidates=(host,)) for host in placement.reachable]
    places = {placement, *(place for place in elsewhere if fits(judge.cases(before, place)[0]))}
    return all(_is_better(judge.verdict(before, place), judge.verdict(after, place), findings) for place in places)


def _is_better(before: Verdict, after: Verdict, findings: set[Key]) -> bool:
    newly_unchecked = after.unchecked.keys() - before.unchecked.keys()
    if after.crashes or findings & after.rulings.keys() or any(rule in newly_unchecked for rule, _ in findings):
        return False
    for key, ruling in after.rulings.items():
        was = before.rulings[key].fault.severity if key in before.rulings else Severity.INFO
        if ruling.fault.severity > was and not (key == _MAY_SURFACE and _is_unavoidable(after)):
            return False
    return True


def _is_unavoidable(verdict: Verdict) -> bool:
    return not verdict.rulings[_MAY_SURFACE].fault.fix.changes
