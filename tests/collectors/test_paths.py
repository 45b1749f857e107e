import os

import vmlint
from tests.support import WIDE_VMX, write


def test_a_folder_skips_what_is_no_source(load, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    estate = load(
        {
            "deep/er/renamed.cfg": WIDE_VMX,
            ".git/a.vmx": WIDE_VMX,
            "a.vmx~": WIDE_VMX,
            "ci.yml": "vmlint:\n  script: vmlint check\n",
            "report.json": {"vmlint": 1, "kind": "report"},
            "disk.bin": bytes(range(256)),
        }
    )
    assert ([vm.name for vm in estate.vms], estate.errors) == (["db"], ())
    assert [os.path.basename(path) for path in estate.skipped] == ["a.vmx~", "ci.yml", "disk.bin", "report.json"]


def test_a_file_reached_twice_is_read_once(tmp_path):
    path = write(tmp_path, "a.vmx", WIDE_VMX)
    assert [vm.name for vm in vmlint.load(path, tmp_path).vms] == ["db"]


def test_a_named_file_of_no_format_is_an_error_with_a_hint(tmp_path):
    (error,) = vmlint.load(write(tmp_path, "a.yaml", "vms:\n- {name: a, vcpus: 2}\n")).errors
    assert "must begin with `vmlint: 1`" in error.message
