"""Everything that a run has read."""

from collections.abc import Iterable
from datetime import datetime
from itertools import chain

from msgspec import Struct

from vmlint.model.cluster import Cluster, Pool
from vmlint.model.host import Host
from vmlint.model.vm import Vm


class Problem(Struct, frozen=True):
    """Something that could not be read or run, which makes the run incomplete."""

    source: str
    message: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.message}" if self.line else f"{self.source}: {self.message}"


class Estate(Struct, frozen=True, kw_only=True):
    vms: tuple[Vm, ...] = ()
    hosts: tuple[Host, ...] = ()
    clusters: tuple[Cluster, ...] = ()
    pools: tuple[Pool, ...] = ()
    errors: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()  # said once in the report: what a source cannot show, or what was assumed of it
    skipped: tuple[str, ...] = ()  # files in folders that are of no known format
    default_host: str | None = None  # the host or cluster where VMs without one will run
    collected_at: datetime | None = None  # of the oldest snapshot
    may_be_empty: bool = False  # a source says that there is rightly nothing to check


def joined(estates: Iterable[Estate]) -> Estate:
    """The estates side by side. Records of one thing are not merged yet."""
    parts = list(estates)
    return Estate(
        vms=tuple(chain.from_iterable(part.vms for part in parts)),
        hosts=tuple(chain.from_iterable(part.hosts for part in parts)),
        clusters=tuple(chain.from_iterable(part.clusters for part in parts)),
        pools=tuple(chain.from_iterable(part.pools for part in parts)),
        errors=tuple(chain.from_iterable(part.errors for part in parts)),
        notes=tuple(dict.fromkeys(chain.from_iterable(part.notes for part in parts))),
        skipped=tuple(chain.from_iterable(part.skipped for part in parts)),
        default_host=next((part.default_host for part in parts if part.default_host), None),
        collected_at=min((part.collected_at for part in parts if part.collected_at), default=None),
        may_be_empty=any(part.may_be_empty for part in parts),
    )
