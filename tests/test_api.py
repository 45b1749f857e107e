import pytest

import vmlint
from tests.support import HOST_OPTION, ROOT, WIDE_VMX, found


def test_the_example_estate_has_its_three_faults_and_healthy_vms_get_nothing():
    report = vmlint.check(vmlint.load(ROOT / "examples/estate"))
    assert found(report) == [
        ("cpu-limit", "warning", "app-01"),
        ("hot-add-hides-vnuma", "warning", "sql-erp-01"),
        ("memory-exceeds-node", "warning", "cache-01"),
        ("guest-socket-limit", "info", "build-01"),
    ]
    assert report.complete
    assert all(finding.fix.proved for finding in report.findings)


def test_predict(load):
    layouts = vmlint.predict(load({"db.vmx": WIDE_VMX}, host=f"name=new,{HOST_OPTION}"), "db")
    assert {host: (layout.guest_nodes, layout.clients) for host, layout in layouts.items()} == {
        "new": ((20,), (10, 10))
    }


@pytest.mark.parametrize(("name", "cause"), [("db", "without a host"), ("web", "0 VMs")])
def test_predict_says_why_it_cannot(load, name, cause):
    with pytest.raises(vmlint.VmlintError, match=cause):
        vmlint.predict(load({"db.vmx": WIDE_VMX}), name)


def test_the_public_names_are_a_promise():
    promised = {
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
    }
    assert set(vmlint.__all__) == promised
