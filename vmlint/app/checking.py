"""From an estate to its report."""

from collections.abc import Iterable

from vmlint.engine import catalogue
from vmlint.engine.policy import Policy
from vmlint.engine.run import Run
from vmlint.model.errors import UsageError
from vmlint.model.estate import Estate
from vmlint.model.report import Report
from vmlint.planning.proof import with_proofs


def hidden_rules(select: Iterable[str], ignore: Iterable[str]) -> frozenset[str]:
    shown = (catalogue.expand(select) or set(catalogue.topics())) - catalogue.expand(ignore)
    if not shown:
        raise UsageError("--select and --ignore leave no rule to check")
    return frozenset(catalogue.topics().keys() - shown)


def check(estate: Estate, policy: Policy) -> Report:
    run = Run(estate, policy)
    return with_proofs(run.report(), run)
