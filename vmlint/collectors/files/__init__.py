"""A module for each file format. Adding a module here adds the format.

A module has:

- `recognises(source) -> bool`, which looks at `source.head` before anything dearer, and claims no other format's files;
- `read(source) -> Estate`, which raises SourceError; or `read_together(sources) -> Estate`, where one thing may be
  spread over several files, which puts its problems in the estate;
- optionally `read_folder(path, encoding) -> Estate | None`, for a folder that is one source;
- optionally `hint(source) -> str | None`, which tells what is wrong with a named file that nothing recognises;
- optionally `link(estate) -> Estate`, which runs after merging if the module read anything.

Modules are imported only as far as needed to recognise a file, so they import heavy libraries inside functions.
"""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType

_COMMONEST = ("vmx", "inventory")


@cache
def _names() -> tuple[str, ...]:
    others = sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))
    return tuple(dict.fromkeys((*_COMMONEST, *others)))


@cache
def _module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


def file_formats() -> Iterator[ModuleType]:
    return map(_module, _names())
