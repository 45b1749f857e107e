"""vmlint beside yamllint and json.load. Run with `make benchmark`."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.estates import as_vmx, estate
from benchmarks.timing import show, side_by_side, tool

HOST = "sockets=2,cores_per_socket=18,memory_gib=1024,version=7.0U3"


def one_file(folder: Path) -> None:
    vm = estate(1, 1)["vms"][0] | {"vcpus": 24, "cores_per_socket": 12, "cpu_hot_add": True}
    (folder / "one.vmx").write_text(as_vmx(vm))
    (folder / "one.yaml").write_text("---\nname: small\nsize: 1\n")
    ours, theirs = side_by_side(
        [tool("vmlint"), "check", folder / "one.vmx", "--host", HOST],
        [tool("yamllint"), folder / "one.yaml"],
        rounds=15,
    )
    show("One faulty VMX file", ours, theirs, "yamllint", 3)


def full_vcenter(folder: Path) -> None:
    path = folder / "estate.json"
    path.write_text(json.dumps(estate(45_000, 2_500), indent=2))
    ours, theirs = side_by_side(
        [tool("vmlint"), "check", path, "--format", "json"],
        [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", path],
    )
    show("45,000 VMs on 2,500 hosts", ours, theirs, "json.load", 20)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        one_file(Path(scratch))
        full_vcenter(Path(scratch))
