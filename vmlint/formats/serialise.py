"""Plain data as JSON or YAML text."""

import io
import json
from typing import Any

import msgspec

from vmlint.formats.document import check_yaml_size


def to_json(data: Any) -> str:
    try:
        return msgspec.json.format(msgspec.json.encode(data), indent=2).decode() + "\n"
    except UnicodeEncodeError:  # half a surrogate pair, from a file name or a JSON escape
        return json.dumps(data, indent=2) + "\n"


def to_yaml(data: Any) -> str:
    """Raises SourceError for what would be too large to read back."""
    from ruamel.yaml import YAML

    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(data, text)
    check_yaml_size(text.getvalue())
    return text.getvalue()
