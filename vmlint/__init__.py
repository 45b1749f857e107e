"""vmlint's public API, which docs/api.md describes. Everything that is not named here is internal."""

import os
from collections.abc import Iterable

from vmlint.app import checking, laying_out, loading
from vmlint.model.config import Config, ConfiguredSource
from vmlint.model.errors import VmlintError
from vmlint.model.estate import Estate
from vmlint.model.finding import Finding, Severity
from vmlint.model.layout import Layout
from vmlint.model.report import Report
from vmlint.model.version import VERSION as __version__
from vmlint.model.vm import Workload as _Workload

__all__ = [
    "Estate",
    "Finding",
    "Layout",
    "Report",
    "Severity",
    "VmlintError",
    "__version__",
    "check",
    "load",
    "predict",
]


def load(*sources: str | os.PathLike[str], host: str | None = None, workload: _Workload | None = None) -> Estate:
    """Read files and folders. What cannot be read is in the estate's `errors`, and is not raised."""
    paths = [ConfiguredSource(path=os.fspath(source)) for source in sources]
    return loading.load(loading.Request(sources=paths, host=host, workload=workload))


def check(estate: Estate, *, select: Iterable[str] = (), ignore: Iterable[str] = ()) -> Report:
    """Run the rules. A report without findings is a pass only if it is `complete`."""
    return checking.check(estate, checking.policy_of(Config(), select, ignore))


def predict(estate: Estate, vm: str) -> dict[str, Layout]:
    """The layout of the VM with this name or id, by the name of each host that it is judged on."""
    return laying_out.layouts_of(estate, vm)
