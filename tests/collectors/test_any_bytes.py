"""Whatever a VMX file, an inventory or the configuration holds, the result is facts or a clear error."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vmlint
from tests.support import ROOT, WIDE, WIDE_VMX, inventory, write
from vmlint.cli.commands.init import STARTER
from vmlint.engine import configuration
from vmlint.model.errors import UsageError
from vmlint.reporters import render
from vmlint.reporters.terminal import Display

SEEDS = {
    "a.vmx": WIDE_VMX + 'numa.vcpu.min = "4"\nsched.cpu.affinity = "0-31"\nsched.cpu.max = "900"\n',
    "a.yaml": (ROOT / "examples/estate/hosts.yaml").read_text(),
    "a.json": json.dumps(inventory(vms=[{**WIDE, "settings": {"numa.vcpu.min": 4}}])),
}
SPLINTERS = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"null",
    b"[",
    b"{",
    b"[]",
    b"{}",
    b'"',
    b"\n",
    b":",
    b"*x",
    b"\xff",
    b"9" * 30,
]


def damaged(text):
    def splice(edits):
        data = text.encode()
        for at, length, insert in edits:
            data = data[:at] + insert + data[at + length :]
        return data

    edit = st.tuples(st.integers(0, len(text)), st.integers(0, 6), st.sampled_from(SPLINTERS) | st.binary(max_size=3))
    return st.lists(edit, min_size=1, max_size=3).map(splice) | st.binary()


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=150)
@given(data=st.data())
def test_a_source(tmp_path_factory, name, data):
    path = write(tmp_path_factory.getbasetemp(), name, data.draw(damaged(SEEDS[name])))
    report = vmlint.check(vmlint.load(path))
    assert report.vms or report.hosts or report.errors
    assert not [error for error in report.errors if "bug in vmlint" in error.message]
    assert render("text", report, Display())


@settings(max_examples=150)
@given(content=damaged(STARTER.replace("\n# ", "\n")))
def test_the_configuration(tmp_path_factory, content):
    path = str(write(tmp_path_factory.getbasetemp(), "config.yaml", content))
    with suppress(UsageError):
        assert configuration.read(path).path == path
