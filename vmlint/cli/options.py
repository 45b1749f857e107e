"""Options that several commands share, in groups that a command takes as one parameter."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, cast, get_args

from msgspec import Struct, structs
from typer import Argument, Option

from vmlint.app import checking, loading
from vmlint.engine.policy import Policy
from vmlint.model.config import LiveSource
from vmlint.model.errors import UsageError
from vmlint.model.estate import Estate
from vmlint.model.finding import Severity
from vmlint.model.scope import Scope
from vmlint.model.vm import Workload
from vmlint.model.words import suggestion


class Group(Struct, frozen=True):
    pass


def spread(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of each Group parameter as parameters of their own."""
    groups: dict[str, type[Group]] = {}
    parameters = []
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and issubclass(parameter.annotation, Group):
            groups[name] = parameter.annotation
            fields = structs.fields(parameter.annotation)
            parameters += [
                inspect.Parameter(f.name, parameter.KEYWORD_ONLY, default=f.default, annotation=f.type) for f in fields
            ]
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def gather(**given: Any) -> None:
        built = {name: group(**{f: given.pop(f) for f in group.__struct_fields__}) for name, group in groups.items()}
        command(**built, **given)

    gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gather


def choose(option: str, word: str, choices: Collection[str]) -> str:
    if word.lower() not in choices:
        raise UsageError(f"{option}: {word} is not known: {suggestion(word, choices)}")
    return word.lower()


def _option(*names: str, help: str, metavar: str | None = None, panel: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


_source = functools.partial(_option, panel="Sources")
_live = functools.partial(_option, panel="Live sources")
_scope = functools.partial(_option, panel="Scope", metavar="GLOB")
_rule = functools.partial(_option, panel="Rules")

Format = Annotated[str, Option("--format", metavar="F", help="text or json.")]
Outputs = Annotated[
    list[str] | None,
    _option("-o", "--output", metavar="[F=]FILE", help="Also write this file, in the format of its extension or F."),
]
Strict = Annotated[bool, _option("--strict", help="A VM whose layout cannot be predicted makes the run incomplete.")]


class Inputs(Group, frozen=True):
    sources: Annotated[
        list[str] | None, Argument(help="Files and folders; - is standard input.", show_default=False)
    ] = None
    vcenter: Annotated[
        list[str] | None, _live("--vcenter", metavar="URL", help="A vCenter, or a standalone ESXi host.")
    ] = None
    redfish: Annotated[
        list[str] | None, _live("--redfish", metavar="URL", help="A BMC, for a host's BIOS settings.")
    ] = None
    local: Annotated[bool, _live("--local", help="This Linux machine, with its libvirt and Proxmox guests.")] = False
    ca_file: Annotated[str | None, _live("--ca-file", metavar="FILE", help="Trust this authority's certificates.")] = (
        None
    )
    thumbprint: Annotated[str | None, _live("--thumbprint", metavar="SHA256", help="Trust only this certificate.")] = (
        None
    )
    insecure: Annotated[bool, _live("--insecure", help="Do not verify certificates.")] = False
    host: Annotated[
        str | None,
        _source(
            "--host",
            metavar="X",
            help="Where VMs without a host will run: a host or cluster in the sources, or a description such as "
            "sockets=2, cores_per_socket=18, memory_gib=1024, version=7.0U3.",
        ),
    ] = None
    workload: Annotated[
        str | None, _source("--workload", metavar="W", help=f"For VMs that have none: {', '.join(get_args(Workload))}.")
    ] = None
    vm: Annotated[list[str] | None, _scope("--vm", help="Only VMs with such a name.")] = None
    only_host: Annotated[list[str] | None, _scope("--only-host", help="Only such hosts, and their VMs.")] = None
    cluster: Annotated[list[str] | None, _scope("--cluster", help="Only such clusters.")] = None
    folder: Annotated[list[str] | None, _scope("--folder", help="Only VMs in or below such a vCenter folder.")] = None
    datacenter: Annotated[list[str] | None, _scope("--datacenter", help="Only such datacenters.")] = None
    encoding: Annotated[
        str | None, _source("--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252.")
    ] = None
    debug: Annotated[bool, _option("--debug", help="Show the traceback of a crash.")] = False

    def collect(self, passed_over: Sequence[str] = ()) -> Estate:
        trust = LiveSource(ca_file=self.ca_file, thumbprint=self.thumbprint, insecure=self.insecure)
        live = [structs.replace(trust, vcenter=url) for url in self.vcenter or ()]
        live += [structs.replace(trust, redfish=url) for url in self.redfish or ()]
        scope = Scope(
            vms=tuple(self.vm or ()),
            hosts=tuple(self.only_host or ()),
            clusters=tuple(self.cluster or ()),
            folders=tuple(self.folder or ()),
            datacenters=tuple(self.datacenter or ()),
        )
        sources = loading.Sources(
            paths=self.sources or (),
            live=live,
            local=self.local,
            scope=scope,
            encoding=self.encoding,
            host=self.host,
            passed_over=passed_over,
        )
        return loading.narrowed(loading.collect(sources), self.vm or ())

    def load(self) -> Estate:
        workload = self.workload and choose("--workload", self.workload, get_args(Workload))
        return loading.with_workload(self.collect(), cast(Workload | None, workload))

    def policy(self) -> Policy:
        return Policy(debug=self.debug)


class Rules(Group, frozen=True):
    select: Annotated[list[str] | None, _rule("--select", metavar="R", help="Report only these rules or topics.")] = (
        None
    )
    ignore: Annotated[list[str] | None, _rule("--ignore", metavar="R", help="Leave out these rules or topics.")] = None
    fail_on: Annotated[
        str,
        _rule("--fail-on", metavar="S", help="Exit 1 from this level: error, warning (the default), info or never."),
    ] = "warning"
    strict: Strict = False

    def policy(self, inputs: Inputs) -> Policy:
        return Policy(
            hidden=checking.hidden_rules(self.select or (), self.ignore or ()), strict=self.strict, debug=inputs.debug
        )

    @property
    def threshold(self) -> Severity | None:
        level = choose("--fail-on", self.fail_on, ("error", "warning", "info", "never"))
        return None if level == "never" else Severity[level.upper()]
