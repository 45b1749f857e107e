"""A host's shape, with all that follows from it. Asking for what no source gave raises Unknown."""

import re
from functools import cached_property

from vmlint.model.bios import Bios
from vmlint.model.errors import known
from vmlint.model.host import EsxiVersion, Host
from vmlint.model.settings import HostSettings
from vmlint.model.words import count, size

ASSUMED_VERSION = EsxiVersion(8, 0)
_NAPLES = re.compile(r"EPYC\W+7\d\d1P?\b", re.IGNORECASE)


class Hardware:
    """Shared by all hosts of one shape, and compared by identity: get it from the Fleet."""

    def __init__(self, stated: Host) -> None:
        self.stated = stated
        self.bios = stated.bios or Bios()
        self.settings = stated.settings or HostSettings()

    @cached_property
    def version(self) -> EsxiVersion:
        return EsxiVersion.parse(self.stated.version or "") or ASSUMED_VERSION

    @cached_property
    def is_naples(self) -> bool:
        return bool(_NAPLES.search(self.stated.cpu or ""))

    @cached_property
    def sockets(self) -> int:
        return known(self.stated.sockets, "the host's sockets")

    @cached_property
    def cores_per_socket(self) -> int:
        return known(self.stated.cores_per_socket, "the host's cores_per_socket")

    @cached_property
    def cores(self) -> int:
        return self.sockets * self.cores_per_socket

    @cached_property
    def core_mhz(self) -> int:
        return known(self.stated.cpu_mhz, "the host's cpu_mhz")

    @cached_property
    def threads_per_core(self) -> int:
        return self.stated.threads_per_core or (1 if self.bios.smt is False else 2)

    @cached_property
    def runs_scav1(self) -> bool:
        if self.stated.scheduler:
            return self.stated.scheduler == "scav1"
        mitigated = self.settings.flag("VMkernel.Boot.hyperthreadingMitigation")
        return bool(mitigated) and self.settings.flag("VMkernel.Boot.hyperthreadingMitigationIntraVM") is not False

    @cached_property
    def usable_threads_per_core(self) -> int:
        switched_off = self.bios.smt is False or self.settings.flag("VMkernel.Boot.hyperthreading") is False
        return 1 if switched_off or self.runs_scav1 else self.threads_per_core

    @cached_property
    def nodes(self) -> int:
        return self._stated_nodes or self.sockets * (4 if self.is_naples else 1)

    @cached_property
    def _stated_nodes(self) -> int | None:
        if reported := self.stated.numa_nodes or len(self.stated.node_memory_mib or ()):
            return reported
        if self.bios.node_interleaving is True or self.bios.nps == 0:
            return 1
        return next((self.sockets * split for split in (self.bios.nps, self.bios.snc) if isinstance(split, int)), None)

    @cached_property
    def node_facts(self) -> tuple[str, ...]:
        """The host's fields that a finding about its nodes cites."""
        return ("numa_nodes",)

    @cached_property
    def nodes_are_caches(self) -> bool:
        """CCX as NUMA: the nodes are L3 groups, and memory is no nearer to one than to the next."""
        return self.bios.ccx_as_numa is True

    @cached_property
    def cores_per_node(self) -> int:
        return max(self.cores // self.nodes, 1)

    @cached_property
    def memory_mib(self) -> int:
        if self.stated.memory_mode:
            return self.stated.memory_mode.pmem_mib
        return known(self.stated.memory_mib or sum(self.stated.node_memory_mib or ()) or None, "the host's memory_gib")

    @cached_property
    def knows_memory(self) -> bool:
        return bool(self.stated.memory_mode or self.stated.memory_mib or any(self.stated.node_memory_mib or ()))

    @cached_property
    def node_memory_mib(self) -> float:
        return self.memory_mib / self.nodes

    def assumed(self, *facts: str) -> tuple[str, ...]:
        """What is assumed about these facts, for a finding that rests on them."""
        return tuple(self._assumptions[fact] for fact in facts if fact in self._assumptions)

    @cached_property
    def _assumptions(self) -> dict[str, str]:
        assumptions = {}
        if not EsxiVersion.parse(self.stated.version or ""):
            assumptions["version"] = f"The host runs ESXi {ASSUMED_VERSION}."
        if not self.stated.threads_per_core and not isinstance(self.bios.smt, bool):
            assumptions["threads_per_core"] = "The host has 2 threads a core."
        if not self._stated_nodes:
            assumptions["numa_nodes"] = f"The host has {count(self.nodes // self.sockets, 'NUMA node')} a socket."
        return assumptions

    def describe_nodes(self) -> str:
        memory = f" and {size(self.node_memory_mib)}" if self.knows_memory else ""
        return f"{count(self.nodes, 'node')} of {count(self.cores_per_node, 'core')}{memory}"
