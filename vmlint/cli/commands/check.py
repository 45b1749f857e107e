from typing import Annotated

from typer import Option

from vmlint import reporters
from vmlint.app import checking
from vmlint.cli.options import Inputs, Outputs, Rules
from vmlint.cli.output import Destinations, finish


def run(
    inputs: Inputs,
    rules: Rules,
    form: Annotated[str, Option("--format", metavar="F", help=f"{', '.join(reporters.FORMATS)}.")] = "text",
    output: Outputs = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show every finding in full, infos too.")] = False,
) -> None:
    """Report what is laid out badly, why, at what cost, and what to change."""
    destinations = Destinations(form, output, reporters.FORMATS)
    policy, threshold = rules.policy(inputs), rules.threshold
    estate = inputs.load()
    destinations.protect(estate)
    report = checking.check(estate, policy)
    unwritten = destinations.deliver(lambda form, display: reporters.render(form, report, display), verbose)
    finish([*report.errors, *unwritten], bool(threshold and any(f.severity >= threshold for f in report.findings)))
