"""A live vCenter or standalone ESXi host, read in bulk and never changed."""

from vmlint.collectors.live import Endpoint
from vmlint.collectors.vcenter.reader import Reader
from vmlint.collectors.vcenter.session import logged_in
from vmlint.collectors.vcenter.transport import Transport
from vmlint.formats.decoding import Invalid
from vmlint.model.errors import SourceError
from vmlint.model.estate import Estate, Problem
from vmlint.model.scope import Scope


def collect(endpoint: Endpoint, scope: Scope, tags: bool = False) -> Estate:
    """At least what is in scope. A read that is cut short gives its cause, and no records that might pass for all."""
    try:
        with Transport(endpoint) as transport, logged_in(transport) as session:
            return Reader(session, scope).estate(tags)
    except SourceError as error:
        return Estate(errors=(Problem(endpoint.origin, str(error)),))
    except Invalid as error:
        return Estate(errors=(Problem(endpoint.origin, f"the reply is not vSphere's: {error}"),))
