"""vmlint.yaml."""

from msgspec import Struct


class LiveSource(Struct, frozen=True, kw_only=True):
    vcenter: str | None = None
    redfish: str | None = None
    ca_file: str | None = None
    thumbprint: str | None = None
    insecure: bool = False
    user_env: str | None = None
    password_env: str | None = None
    optional: bool = False  # its failure is reported, but the run is complete
