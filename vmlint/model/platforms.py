"""The record type of a VM, by hypervisor."""

from vmlint.model.esxi import EsxiVm
from vmlint.model.kvm import KvmVm
from vmlint.model.vm import Vm

VM_TYPES: dict[str, type[Vm]] = {"esxi": EsxiVm, "kvm": KvmVm, "xen": KvmVm, "proxmox": KvmVm}
