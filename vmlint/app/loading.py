"""From sources to the estate that is judged: read, merge, then fill the gaps."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from importlib import import_module

from msgspec import Struct
from msgspec.structs import replace

from vmlint.collectors.described import describe_host
from vmlint.collectors.merge import merge_groups, merge_vms
from vmlint.collectors.merge_hosts import merge_hosts
from vmlint.collectors.paths import PathReader
from vmlint.model.config import LiveSource
from vmlint.model.errors import UsageError
from vmlint.model.estate import Estate, Problem, joined
from vmlint.model.scope import Scope
from vmlint.model.vm import Workload


class Sources(Struct, frozen=True, kw_only=True):
    paths: Sequence[str] = ()
    live: Sequence[LiveSource] = ()
    local: bool = False
    scope: Scope = Scope()
    tags: bool = False  # whether vCenter's are needed
    encoding: str | None = None
    host: str | None = None  # a name in the sources, or a description
    passed_over: Collection[str] = ()  # files that a folder's walk leaves out


def collect(sources: Sources) -> Estate:
    """What the sources say, and nothing more."""
    if not (sources.paths or sources.live or sources.local):
        raise UsageError("name a file or a folder to read, or - for standard input")
    try:
        b"a ".decode(sources.encoding or "ascii", errors="ignore")
    except (LookupError, UnicodeError):
        raise UsageError(f"--encoding: no text encoding is called {sources.encoding}") from None
    described = describe_host(sources.host) if sources.host and "=" in sources.host else None
    reader = PathReader(sources.encoding, sources.passed_over)
    parts = [reader.read(sources.paths)]
    if sources.live:
        from vmlint.app.live_sources import read_live

        parts += read_live(sources.live, sources.scope, sources.tags)
    if sources.local:
        parts.append(import_module("vmlint.collectors.local").collect())
    estate = merge_hosts(joined(parts))
    estate = replace(
        estate, vms=merge_vms(estate.vms), clusters=merge_groups(estate.clusters), pools=merge_groups(estate.pools)
    )
    estate = reader.link(estate)
    if described:
        others = (host for host in estate.hosts if host.name != described.name)
        return replace(estate, hosts=(*others, described), default_host=described.name)
    return replace(estate, default_host=sources.host or estate.default_host)


def with_workload(estate: Estate, workload: Workload | None) -> Estate:
    if workload is None:
        return estate
    return replace(estate, vms=tuple(vm if vm.workload else replace(vm, workload=workload) for vm in estate.vms))


def narrowed(estate: Estate, globs: Sequence[str]) -> Estate:
    """The VMs whose names match. A name such as `db[1]` also matches itself."""
    if not globs:
        return estate
    patterns = [glob.lower() for glob in globs]
    vms = tuple(
        vm for vm in estate.vms if any(vm.name.lower() == p or fnmatchcase(vm.name.lower(), p) for p in patterns)
    )
    if vms:
        return replace(estate, vms=vms)
    return Estate(errors=(*estate.errors, Problem("--vm", f"nothing to check: no VM matches {', '.join(globs)}")))
