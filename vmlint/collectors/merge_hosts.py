"""Joining what several sources say about one host."""

import re
from collections.abc import Hashable, Iterator
from pathlib import Path

from msgspec.structs import replace

from vmlint.collectors.merge import identity_keys, may_be_one, merge
from vmlint.model.estate import Estate
from vmlint.model.host import Host, same_host_name, short_name

_TOOL_WORDS = re.compile(
    r"(?<![^._ -])(?:bios|redfish|scp|sum|racadm|ilorest|onecli|pending|settings|esxcli|lscpu|numactl|cmdline|proc|"
    r"virsh|caps|capabilities|hwloc|lstopo|topology|summary|hardware|json|xml|txt|log|out|[epjh]j?)(?![^._ -])",
    re.IGNORECASE,
)


def name_from_path(path: str) -> str:
    """For a file that names no host: `esx01.bios.json` is esx01, and `lscpu.txt` takes its folder's name.

    Give the record `defaults=frozenset({"name"})`, so that a stated name replaces this one.
    """
    name = re.sub(r"([._ -])[._ -]+", r"\1", _TOOL_WORDS.sub("", Path(path).name)).strip("._ -")
    return name or Path(path).resolve().parent.name or "host"


def merge_hosts(estate: Estate) -> Estate:
    return replace(estate, hosts=merge(estate.hosts, _keys, _same))


def _keys(host: Host) -> Iterator[Hashable]:
    yield from identity_keys(host)
    yield short_name(host.name)


def _same(a: Host, b: Host) -> bool:
    surely = (a.id and a.id == b.id) or (a.moid and a.moid == b.moid and a.vcenter and a.vcenter == b.vcenter)
    return may_be_one(a, b) and bool(surely or same_host_name(a.name, b.name))
