"""Options that several commands share, in groups that a command takes as one parameter."""

import functools
import inspect
import re
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from typing import Annotated, Any, cast, get_args

from msgspec import Struct, structs
from typer import Argument, Option

from vmlint.app import checking, loading
from vmlint.engine import configuration
from vmlint.engine.policy import Policy
from vmlint.model.config import Config, ConfiguredSource
from vmlint.model.errors import UsageError
from vmlint.model.estate import Estate
from vmlint.model.finding import Severity
from vmlint.model.scope import Scope
from vmlint.model.vm import Workload
from vmlint.model.words import suggestion
from vmlint.reporters import FORMATS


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
ReportFormat = Annotated[str, Option("--format", metavar="F", help=f"{', '.join(FORMATS)}.")]
Verbose = Annotated[bool, _option("--verbose", "-v", help="Show every finding in full, infos and known ones too.")]
Strict = Annotated[bool, _option("--strict", help="A VM whose layout cannot be predicted makes the run incomplete.")]


class Inputs(Group, frozen=True, dict=True):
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
    context: Annotated[
        list[str] | None,
        _source(
            "--context",
            metavar="SOURCE",
            help="The present estate, as files or a vCenter's URL. "
            "Only what the other sources introduce or worsen is reported.",
        ),
    ] = None
    max_age: Annotated[
        str | None, _source("--max-age", metavar="36h", help="An older snapshot makes the run incomplete.")
    ] = None
    config: Annotated[
        str | None, _source("--config", metavar="FILE", help="By default the nearest vmlint.yaml, from here upwards.")
    ] = None
    only_host: Annotated[list[str] | None, _scope("--only-host", help="Only such hosts, and their VMs.")] = None
    cluster: Annotated[list[str] | None, _scope("--cluster", help="Only such clusters.")] = None
    folder: Annotated[list[str] | None, _scope("--folder", help="Only VMs in or below such a vCenter folder.")] = None
    datacenter: Annotated[list[str] | None, _scope("--datacenter", help="Only such datacenters.")] = None
    encoding: Annotated[
        str | None, _source("--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252.")
    ] = None
    debug: Annotated[bool, _option("--debug", help="Show the traceback of a crash.")] = False

    @functools.cached_property
    def configuration(self) -> Config:
        return configuration.read(self.config or configuration.find())

    def collect(self, passed_over: Sequence[str] = ()) -> Estate:
        return loading.collect(self._request(passed_over))

    def load(self, passed_over: Sequence[str] = ()) -> Estate:
        return loading.load(self._request(passed_over))

    def policy(self, select: Sequence[str] = (), ignore: Sequence[str] = ()) -> Policy:
        return structs.replace(checking.policy_of(self.configuration, select, ignore), debug=self.debug)

    def _request(self, passed_over: Sequence[str]) -> loading.Request:
        sources = [
            *(ConfiguredSource(path=path) for path in self.sources or ()),
            *(ConfiguredSource(vcenter=url) for url in self.vcenter or ()),
            *(ConfiguredSource(redfish=url) for url in self.redfish or ()),
            *([ConfiguredSource(local=True)] if self.local else []),
        ]
        context = [
            ConfiguredSource(vcenter=given) if "://" in given else ConfiguredSource(path=given)
            for given in self.context or ()
        ]
        return loading.Request(
            sources=list(map(self._trusted, sources or self.configuration.sources)),
            context=list(map(self._trusted, context)),
            config=self.configuration,
            scope=Scope(
                vms=tuple(self.vm or ()),
                hosts=tuple(self.only_host or ()),
                clusters=tuple(self.cluster or ()),
                folders=tuple(self.folder or ()),
                datacenters=tuple(self.datacenter or ()),
            ),
            encoding=self.encoding,
            host=self.host,
            workload=cast(Workload, choose("--workload", self.workload, get_args(Workload))) if self.workload else None,
            max_age=_duration(self.max_age) if self.max_age else None,
            passed_over=passed_over,
        )

    def _trusted(self, source: ConfiguredSource) -> ConfiguredSource:
        """A URL takes its login and certificate from its entry in the configuration, and else from the options."""
        if not source.url:
            return source
        bare = source.url.rstrip("/")
        source = next((entry for entry in self.configuration.sources if (entry.url or "").rstrip("/") == bare), source)
        if source.ca_file or source.thumbprint or source.insecure:
            return source
        return structs.replace(source, ca_file=self.ca_file, thumbprint=self.thumbprint, insecure=self.insecure)


def _duration(text: str) -> timedelta:
    if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?)\s*([smhdw])", text.strip().lower())):
        raise UsageError(f"--max-age: {text} is no duration such as 90m, 36h or 7d")
    return timedelta(seconds=float(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}[match[2]])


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
        policy = inputs.policy(self.select or (), self.ignore or ())
        return structs.replace(policy, strict=self.strict, fail_on=self.threshold)

    @property
    def threshold(self) -> Severity | None:
        level = choose("--fail-on", self.fail_on, ("error", "warning", "info", "never"))
        return None if level == "never" else Severity[level.upper()]
