"""Is a VM's memory where its vCPUs are?"""

from collections.abc import Iterator

from vmlint.checks.esxi_case import EsxiCase, setting
from vmlint.checks.impacts import measured
from vmlint.checks.registry import Fault, check
from vmlint.model import settings as keys
from vmlint.model.finding import Impact
from vmlint.model.words import count, size
from vmlint.topology.esxi.sizing import Sizing


def overflows_its_nodes(case: EsxiCase) -> bool:
    return case.sizing.memory_nodes > len(case.sizing.clients) and case.has_a_layout


def _is_packed_by_prefer_ht(case: EsxiCase) -> bool:
    spread = Sizing(case.vm.changed({keys.PREFER_HT: "FALSE"}), case.host)
    return len(spread.clients) > len(case.sizing.clients)


def _shortfall(case: EsxiCase) -> str:
    clients = len(case.sizing.clients)
    room = size(clients * case.host.node_memory_mib)
    return f"has {size(case.memory_mib)} of memory, but runs on {count(clients, 'NUMA node')} with {room}"


def _overflow(case: EsxiCase) -> Impact:
    return case.remote(case.sizing.overflow_share, "At least {} of its memory is remote, once the guest uses it all.")


@check("prefer-ht-overfills-node", when=overflows_its_nodes)
def prefer_ht_overfills_node(case: EsxiCase) -> Iterator[Fault]:
    if _is_packed_by_prefer_ht(case):
        tested = [measured("prefer-ht-overfilled")] if case.sizing.crosses_sockets else []
        message = f"{_shortfall(case)}, because preferHT packs its vCPUs there"
        yield case.layout_fault(
            case.distance, message, [setting(keys.PREFER_HT), "memory_mib"], _overflow(case), *tested
        )


@check("memory-exceeds-node", when=overflows_its_nodes)
def memory_exceeds_node(case: EsxiCase) -> Iterator[Fault]:
    if not _is_packed_by_prefer_ht(case):
        yield case.layout_fault(case.distance, _shortfall(case), ["memory_mib"], _overflow(case))
