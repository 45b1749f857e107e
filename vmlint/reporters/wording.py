"""Sentences that several formats share."""

import shlex
from collections import defaultdict

from vmlint.model.errors import NO_HOST
from vmlint.model.finding import Finding, Fix, Impact
from vmlint.model.report import NotChecked, Report
from vmlint.model.words import count, listing

EXAMPLE_HOST = "--host sockets=2,cores_per_socket=18,memory_gib=1024,version=7.0U3"


def impact_text(impact: Impact) -> str:
    source = f": {impact.source}" if impact.source else ""
    return f"{impact.text.removesuffix('.')} ({impact.basis}{source})."


def fix_text(fix: Fix) -> str:
    if not fix.changes:
        return fix.text
    caveats = [] if fix.proved else ["Not proved: the finding stays, or another appears, on a host where it may run."]
    if fix.unsafe:
        caveats.append("Ask first: what this changes may be deliberate.")
    return " ".join([fix.text, *caveats])


def how_to_confirm(finding: Finding) -> str:
    command = f"govc vm.info -e -- {shlex.quote(finding.record.name)} | grep -i numa"
    return f"A numa.* setting that this source cannot show might cancel this. To see them: {command}"


def gaps(not_checked: tuple[NotChecked, ...]) -> list[str]:
    """What was not checked, a sentence for each missing input."""
    by_input = defaultdict(list)
    for entry in not_checked:
        by_input[entry.missing].append(entry)
    sentences = []
    for missing, entries in by_input.items():
        rules, most = [entry.rule for entry in entries], max(entry.subjects for entry in entries)
        which = "all rules" if rules == ["*"] else listing(rules) if len(rules) <= 3 else f"{len(rules)} rules"
        bound = "" if all(entry.subjects == most for entry in entries) else "up to "
        sentences.append(f"{which}, on {bound}{count(most, 'subject')}, for want of {missing}")
    return sentences


def missing_host(not_checked: tuple[NotChecked, ...]) -> str | None:
    if entries := [entry for entry in not_checked if entry.missing == NO_HOST]:
        vms = count(max(entry.subjects for entry in entries), "VM")
        return f"No host is known for {vms}, so {count(len(entries), 'rule')} could not run. Describe yours, as in:"
    return None


def summary(report: Report) -> str:
    totals = listing(count(total, str(severity)) for severity, total in report.totals.items() if total)
    if report.resolved is not None:
        new = sum(finding.status == "new" for finding in report.findings)
        totals = f"{totals or 'no findings'} ({new:,} new, {len(report.resolved):,} resolved)"
    suppressed = f"; {report.suppressed:,} suppressed" if report.suppressed else ""
    unchecked = len({entry.rule for entry in report.not_checked})
    partly = f"; {count(unchecked, 'rule')} not checked everywhere" if unchecked else ""
    skipped = f"; {count(len(report.skipped), 'other file')} skipped" if report.skipped else ""
    read = f"{count(report.vms, 'VM')} and {count(report.hosts, 'host')}"
    sentence = f"Read {read}: {totals or 'no findings'}{suppressed}{partly}{skipped}."
    return sentence if report.complete else f"INCOMPLETE, with {count(len(report.errors), 'problem')}. {sentence}"
