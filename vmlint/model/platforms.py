"""The record type of a VM, by hypervisor."""

from vmlint.model.esxi import EsxiVm
from vmlint.model.vm import Vm

VM_TYPES: dict[str, type[Vm]] = {"esxi": EsxiVm}
