"""What only a Linux host tells about itself."""

from msgspec import Struct

from vmlint.model.values import IdSet


class CpuMap(Struct, frozen=True, kw_only=True, cache_hash=True):
    """Which logical CPUs belong together. Their numbers alone say nothing about that."""

    sockets: tuple[IdSet, ...] | None = None
    l3_groups: tuple[IdSet, ...] | None = None
    cores: tuple[IdSet, ...] | None = None
