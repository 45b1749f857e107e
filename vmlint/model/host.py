"""A host, as its sources state it. What follows from that is in topology.hardware."""

import re
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from vmlint.model.bios import Bios
from vmlint.model.linux import CpuMap
from vmlint.model.record import Record
from vmlint.model.settings import HostSettings
from vmlint.model.values import Count, Mib
from vmlint.model.vm import Hypervisor

PowerPolicy = Literal["high-performance", "balanced", "low-power", "custom", "firmware"]

_VERSION = re.compile(
    r"(?:vmware\s*)?(?:esxi?|vsphere)?[\s,v]*([3-9]|1\d)(?:\.(\d)(?:\.(\d)[.\d]*)?)?(?![.\d])[\s,-]*(?:u(?:pdate)?\s*(\d))?",
    re.IGNORECASE,
)


class EsxiVersion(NamedTuple):
    major: int
    minor: int
    update: int = 0

    @classmethod
    def parse(cls, text: str) -> "EsxiVersion | None":
        match = _VERSION.match(text.strip())
        return match and cls(int(match[1]), int(match[2] or 0), int(match[4] or match[3] or 0))

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}" + (f" U{self.update}" if self.update else "")


class MemoryMode(Struct, frozen=True):
    """Optane Memory Mode: the DRAM is only a cache."""

    dram_mib: Mib
    pmem_mib: Mib


class Host(Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "host"

    uuid: str | None = None  # SMBIOS
    serial: str | None = None
    cluster: str | None = None
    hypervisor: Hypervisor | None = None
    version: str | None = None
    nested: bool | None = None  # itself a VM, so that its topology is invented
    cpu: str | None = None
    cpu_mhz: Annotated[int, Meta(ge=100, le=20000)] | None = None
    sockets: Count | None = None
    cores_per_socket: Count | None = None
    threads_per_core: Annotated[int, Meta(ge=1, le=8)] | None = None  # those that are active
    smt_available: bool | None = None
    l3_groups: Count | None = None  # of the whole host, as are the nodes
    numa_nodes: Count | None = None
    memory_mib: Mib | None = None
    node_memory_mib: tuple[Annotated[int, Meta(ge=0, le=2**30)], ...] | None = None
    memory_mode: MemoryMode | None = None
    bios: Bios | None = None
    power_policy: PowerPolicy | None = None
    scheduler: Literal["default", "scav1", "scav2"] | None = None
    settings: HostSettings | None = None
    cpu_map: CpuMap | None = None

    def shape(self) -> Self:
        """The host without who it is. Like hosts differ by a few MiB, so memory is rounded to GiB."""
        return replace(
            self, name="", id=None, vcenter=None, moid=None, datacenter=None, folder=None, origins=(),
            defaults=frozenset(), twin=0, background=False, uuid=None, serial=None, cluster=None,
            memory_mib=self.memory_mib and _whole_gib(self.memory_mib),
            node_memory_mib=self.node_memory_mib and tuple(map(_whole_gib, self.node_memory_mib)),
        )  # fmt: skip


def _whole_gib(mib: int) -> int:
    return round(mib / 1024) * 1024 or mib


def short_name(name: str) -> str:
    """A host name without its domain, in lower case. An IP address has no domain."""
    return name.lower() if name.replace(".", "").isdigit() else name.lower().partition(".")[0]


def same_host_name(a: str, b: str) -> bool:
    """A short name matches its FQDN; two FQDNs must be equal."""
    return a.lower() in (b.lower(), short_name(b)) or b.lower() == short_name(a)
