"""A write that fails, or is cut off, leaves the old file whole."""

import os
import signal

import pytest

from tests.robustness.confined import FULL_DISK, KILLED_WHILE_WRITING, confined, linux_only
from tests.support import HOST_OPTION, WIDE_VMX, write
from vmlint.engine.history import FILE_NAME
from vmlint.formats.atomic import write_atomically

pytestmark = linux_only

WRITERS = {
    "vms/db.vmx": ["fix", "--write"],
    "out/report.html": ["check", "-o", "out/report.html"],
    "out/snapshot.json": ["collect", "-o", "out/snapshot.json"],
    "out/baseline.json": ["check", "--baseline", "out/baseline.json", "--update-baseline"],
    f"state/{FILE_NAME}": ["audit", "--state", "state"],
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_old_file_outlasts_a_full_disk_a_read_only_folder_and_a_kill(tmp_path, name):
    def run(**confinement):
        return confined(tmp_path, *WRITERS[name], "vms", "--host", HOST_OPTION, **confinement)

    write(tmp_path, "vms/db.vmx", WIDE_VMX.replace('"db"', '"earlier"'))
    run()
    write(tmp_path, "vms/db.vmx", WIDE_VMX)
    target = tmp_path / name
    old, neighbours = target.read_bytes(), sorted(target.parent.iterdir())

    full = run(setup=FULL_DISK)
    target.parent.chmod(0o555)
    read_only = run(ordinary_user=True)
    target.parent.chmod(0o755)
    assert (full.returncode, read_only.returncode) == (3, 3)
    assert name in full.stderr
    assert "Permission denied" in read_only.stderr
    assert sorted(target.parent.iterdir()) == neighbours

    assert run(setup=KILLED_WHILE_WRITING).returncode == -signal.SIGXFSZ
    assert target.read_bytes() == old

    assert run().returncode in (0, 1)  # and what the kill left behind is in nobody's way
    assert target.read_bytes() != old


def test_a_file_keeps_its_owner_its_mode_and_its_links(tmp_path):
    target = write(tmp_path, "x" * 255, "old")
    owner = 4242 if os.geteuid() == 0 else os.geteuid()
    os.chown(target, owner, -1)
    target.chmod(0o640)
    (link := tmp_path / "link").symlink_to(target)
    write_atomically(link, b"new")
    assert (target.read_text(), target.stat().st_uid, target.stat().st_mode & 0o777) == ("new", owner, 0o640)
