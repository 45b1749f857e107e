"""What `vmlint layout` shows."""

from typing import NamedTuple

from vmlint.model.estate import Problem
from vmlint.model.host import Host
from vmlint.model.layout import Layout
from vmlint.model.report import NotChecked
from vmlint.model.vm import Vm
from vmlint.topology.hardware import Hardware


class Placed(NamedTuple):
    vm: Vm
    layout: Layout


class Scene(NamedTuple):
    """One host, or several of one shape, with the VMs that are laid out there."""

    hosts: tuple[Host, ...]
    hardware: Hardware
    vms: list[Placed]


class Scenes(NamedTuple):
    scenes: list[Scene]
    not_checked: tuple[NotChecked, ...]
    errors: tuple[Problem, ...]
    notes: tuple[str, ...]
