"""SOAP replies as plain data, in the shape that govc's JSON has.

pyvmomi's own parser takes most of a run's time, and loses a whole reply to one type or word that it does not know.
"""

import re
from typing import Any

from lxml import etree

from vmlint.collectors.vcenter.transport import Unreadable
from vmlint.collectors.vsphere.properties import Properties
from vmlint.formats.xml import parse_xml
from vmlint.model.errors import SourceError

_SCHEMA_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
_NOT_XML = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bcef]|1[0-9a-f]));", re.I
)


class Fault(SourceError):
    """The server refused a call, or one property of an object."""

    def __init__(self, detail: etree._Element | None, text: str | None) -> None:
        self.kind = "" if detail is None else _type_of(detail) or _tag(detail).removesuffix("Fault")
        self.detail = Properties(None if detail is None else _plain(detail))
        super().__init__(": ".join(dict.fromkeys(filter(None, (self.kind, (text or "")[:300])))) or "an unnamed fault")


def parse(body: bytes) -> etree._Element:
    """vSphere passes on whatever bytes a guest or a person put in a value, and XML forbids some."""
    try:
        return parse_xml(body)
    except SourceError:
        cleaned = _NOT_XML.sub("\ufffd", body.decode(errors="replace")).encode()
    try:
        return parse_xml(cleaned)
    except SourceError:
        raise Unreadable("the reply is not valid XML") from None  # the parser's message may quote a secret


def result_of(body: bytes) -> etree._Element | None:
    """What the call returned, if anything. Raises Fault."""
    answer = parse(body).find("{*}Body/*")
    if answer is None:
        raise Unreadable("the reply is not SOAP")
    if _tag(answer) == "Fault":
        raise Fault(answer.find("{*}detail/*"), answer.findtext("{*}faultstring"))
    return answer.find("{*}returnval")


def properties_of(element: etree._Element | None) -> Properties:
    return Properties(None if element is None else _plain(element))


def contents_of(content: etree._Element) -> tuple[Properties, dict[str, Fault]]:
    """One object's properties, with its reference as `self`; and those that were refused, by path."""
    data = {"self": properties_of(content.find("{*}obj")).data}
    for stated in content.iterfind("{*}propSet"):
        if (value := stated.find("{*}val")) is not None:
            *parents, name = stated.findtext("{*}name", "").split(".")
            target = data
            for parent in parents:
                if not isinstance(target.get(parent), dict):
                    target[parent] = {}
                target = target[parent]
            is_list = _type_of(value).startswith("ArrayOf")
            target[name] = [_plain(item) for item in value.iterchildren("*")] if is_list else _plain(value)
    refused = {
        missing.findtext("{*}path", ""): Fault(missing.find("{*}fault/{*}fault"), None)
        for missing in content.iterfind("{*}missingSet")
    }
    return Properties(data), refused


def _plain(element: etree._Element) -> Any:
    if not len(element):
        kind = element.get("type")  # only a reference to an object has one
        return {"type": kind, "value": element.text} if kind else element.text
    data: dict[str, Any] = {}
    for child in element.iterchildren("*"):
        name, value = _tag(child), _plain(child)
        if name not in data:
            data[name] = value
        elif type(data[name]) is list:
            data[name].append(value)
        else:
            data[name] = [data[name], value]
    return data


def _tag(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2]


def _type_of(element: etree._Element) -> str:
    return element.get(_SCHEMA_TYPE, "").rpartition(":")[2]
