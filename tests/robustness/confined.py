"""The command line in a process that lacks memory, disk space or rights."""

import os
import shutil
import subprocess
import sys

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

SMALL_MEMORY = "resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))"
FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))"  # a write fails after its first bytes
KILLED_WHILE_WRITING = f"{FULL_DISK}; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)"


def confined(folder, *arguments, setup="pass", ordinary_user=False):
    prefix = []
    if ordinary_user and os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root passes every permission check")
        prefix = ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search"]
    code = f"import resource, signal; from vmlint.cli.main import main; {setup}; main()"
    command = [*prefix, sys.executable, "-B", "-c", code, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    assert "bug in vmlint" not in done.stderr
    return done
