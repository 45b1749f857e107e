"""Drawings for the HTML page. The module of each platform has `figures(finding) -> list[Figure]`."""

from importlib import import_module

from vmlint.model.finding import Finding
from vmlint.model.vm import Vm

Figure = tuple[str, str]  # a caption in plain text, and inline SVG


def figures(finding: Finding) -> list[Figure]:
    if not isinstance(finding.record, Vm):
        return []
    platform = "esxi" if finding.record.hypervisor == "esxi" else "kvm"
    drawn: list[Figure] = import_module(f"{__name__}.{platform}").figures(finding)
    return drawn
