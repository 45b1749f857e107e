"""Building the simulator and govc, and running them."""

import hashlib
import json
import os
import ssl
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

MODULE = Path(__file__).parent
BINARIES = MODULE.parent.parent / "build" / "simulator"
USER, PASSWORD = "auditor@vsphere.local", "pl4nted <&> pass"


@cache
def binaries():
    """The folder that holds vcsim and govc. The first build takes minutes; after it, Go finds nothing to do."""
    subprocess.run(["go", "build", "-buildvcs=false", "-o", f"{BINARIES}{os.sep}", "./..."], cwd=MODULE, check=True)
    return BINARIES


@dataclass(frozen=True)
class Simulator:
    url: str
    ca_file: Path

    @property
    def thumbprint(self):
        return hashlib.sha256(ssl.PEM_cert_to_DER_cert(self.ca_file.read_text())).hexdigest()

    @property
    def options(self):
        """What points vmlint at it."""
        return ["--vcenter", self.url, "--ca-file", str(self.ca_file)]

    @property
    def login(self):
        return {"VMLINT_VCENTER_USER": USER, "VMLINT_VCENTER_PASSWORD": PASSWORD}

    @property
    def env(self):
        """The login for vmlint, and what govc needs, with govc on the PATH."""
        return self.login | {
            "GOVC_URL": self.url,
            "GOVC_USERNAME": USER,
            "GOVC_PASSWORD": PASSWORD,
            "GOVC_TLS_CA_CERTS": str(self.ca_file),
            "GOVC_PERSIST_SESSION": "false",
            "PATH": f"{binaries()}{os.pathsep}{os.environ['PATH']}",
        }

    def govc(self, *arguments):
        """What it prints."""
        command = [binaries() / "govc", *arguments]
        return subprocess.run(command, env=os.environ | self.env, check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def serve(objects, api="8.0.3.0", standalone=False):
    """A simulator that holds these objects, as `estate` describes them."""
    wanted = {"api": api, "standalone": standalone, "user": USER, "password": PASSWORD, "objects": objects}
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            [binaries() / "vcsim"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"TMPDIR": scratch},
        ) as process,
    ):
        print(json.dumps(wanted), file=process.stdin, flush=True)
        if not (line := process.stdout.readline()):
            raise RuntimeError("the simulator did not start; its standard error says why")
        address = json.loads(line)
        ca_file = Path(scratch, "ca.pem")
        ca_file.write_text(address["certificate"])
        yield Simulator(address["url"], ca_file)
