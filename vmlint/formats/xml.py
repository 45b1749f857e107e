"""XML with lines and comments. Entities and DTDs are never loaded."""

import re
from typing import TYPE_CHECKING

from vmlint.formats.source import Source
from vmlint.model.errors import SourceError

if TYPE_CHECKING:
    from lxml.etree import _Element

_ROOT = re.compile(
    r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\])?\s*>)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL
)


def root_name(source: Source) -> str | None:
    """The root element's name without its prefix, found without parsing."""
    match = _ROOT.match(source.head)
    return match[1] if match else None


def parse_xml(data: bytes, encoding: str | None = None) -> "_Element":
    from lxml import etree

    parser = etree.XMLParser(encoding=encoding, resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise SourceError(f"not valid XML: {error.msg.partition(', line ')[0].strip()}", error.lineno or None) from None
    if (entity := next(root.iter(etree.Entity), None)) is not None:
        raise SourceError("it uses XML entities, which vmlint does not expand", entity.sourceline)  # type: ignore[arg-type]
    return root
