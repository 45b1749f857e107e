"""From a record to what it means."""

from functools import lru_cache

from vmlint.model.errors import Unknown, known
from vmlint.model.kvm import KvmVm
from vmlint.topology.kvm.guest import BadValue, Guest
from vmlint.topology.kvm.libvirt import Domain
from vmlint.topology.kvm.proxmox import QemuServer


@lru_cache(maxsize=256)
def interpret(shape: KvmVm) -> Guest:
    """Raises BadValue."""
    config = known(shape.config, "the guest's domain XML or Proxmox config")
    return (QemuServer if shape.target == "proxmox" else Domain)(shape, config).guest()


def guest_of(vm: KvmVm) -> Guest:
    """Raises Unknown. The collectors refuse bad values, but an inventory's `config` comes unchecked."""
    try:
        return interpret(vm.shape())
    except BadValue as error:
        raise Unknown(f"a valid config ({error})") from None
