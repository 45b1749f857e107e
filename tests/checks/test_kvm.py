"""How the KVM rules work together. Each rule's own cases are on its page."""

import pytest

import vmlint
from tests.kvm_support import LSCPU, bound, domain, judge, load, pins, topology

HUGE = "<memoryBacking><hugepages><page size='1' unit='GiB'/></hugepages></memoryBacking>"
ALL_BUT_TWO_CORES = [cpu + thread for cpu in (*range(1, 8), *range(9, 16)) for thread in (0, 16)]


@pytest.mark.parametrize(
    "guest",
    [
        domain(4),
        domain(4, attributes="placement='auto'"),
        "cores: 4\nmemory: 8192\n",
        domain(4, pins(2, 18, 3, 19), bound(0), topology(1, 2, 2)),
        domain(4, pins("2,18", "2,18", "3,19", "3,19"), bound(0), topology(1, 2, 2)),
        domain(4, pins(*["8-15,24-31"] * 4), bound(1), topology(1, 2, 2)),
        domain(2, attributes="cpuset='0-31'"),
        "sockets: 2\ncores: 10\ncpu: host\nmemory: 8192\nnuma: 1\naffinity: 1-15,17-31\n"
        "numa0: cpus=0-9,hostnodes=0,memory=4096,policy=bind\nnuma1: cpus=10-19,hostnodes=1,memory=4096,policy=bind\n",
    ],
    ids=["plain", "numad", "proxmox", "one CPU each", "pairs", "floating", "all CPUs", "wide proxmox"],
)
def test_sound_guests_get_nothing(tmp_path, guest):
    assert judge(tmp_path, guest) == {}


@pytest.mark.parametrize(
    ("guest", "rules"),
    [
        (domain(1, pins(1), bound("1-2"), HUGE, gib=30), {"bind-to-missing-node"}),
        (domain(1, pins(1), bound(0), HUGE, gib=70), {"bound-memory-exceeds-node", "wide-guest-without-numa"}),
        (domain(20, attributes="cpuset='1-15,17-31'"), {"guest-node-spans-host-nodes"}),
        ("cores: 2\ncpu: host\nnuma: 1\nhugepages: 2\naffinity: 8-15\n", {"memory-remote-from-vcpus"}),
        (domain(2, pins(1, "x")), {"invalid-cpuset"}),
        (domain(4, pins(1, 1, 1, 99), kind="qemu"), {"pin-to-missing-cpu"}),
    ],
)
def test_one_cause_gives_one_finding(tmp_path, guest, rules):
    assert judge(tmp_path, guest).keys() == rules


def test_many_wrong_pins_are_one_finding_with_ranges(tmp_path):
    finding = judge(tmp_path, domain(8, pins(*range(40, 48))))["pin-to-missing-cpu"]
    assert finding.message == "g is pinned to CPUs 40-47, but the host has only CPUs 0-31 online"
    assert finding.locations[0].line == 3


def test_suses_figures_are_quoted_only_for_a_guest_like_theirs(tmp_path):
    cells = "".join(f"<cell cpus='{cpus}' memory='4' unit='GiB'/>" for cpus in ("0-13", "14-27"))
    large = domain(28, pins(*ALL_BUT_TWO_CORES), topology(2, 7, 2, f"<numa>{cells}</numa>"))
    impacts = judge(tmp_path, large)["memory-not-bound"].impacts
    assert "240 vCPUs; 2 EPYC 7702" in impacts[-1].text
    assert [impact.basis for impact in judge(tmp_path, domain(1, pins(1)))["memory-not-bound"].impacts] == [
        "unmeasured"
    ]


def test_a_binding_that_would_overfill_the_node_is_not_proposed(tmp_path):
    fix = judge(tmp_path, domain(1, pins(1), gib=70))["memory-not-bound"].fix
    assert (fix.changes, "vmlint pin" in fix.text) == (None, True)


def test_guests_on_one_inferred_ccd_are_reported_on_the_host(tmp_path):
    guests = (domain(1, pins(cpu), bound(0), name=f"g{cpu}") for cpu in (4, 6))
    finding = judge(tmp_path, *guests)["guests-share-l3"]
    assert finding.message == "host has g4 and g6 sharing 1 CCD (CPUs 4-7,20-23), with 3 free"
    assert finding.assumptions == ("The CCDs are inferred from the L3 groups.",)


def test_alternatives_of_one_machine_are_not_added_up(tmp_path):
    device = "<devices><hostdev type='pci'><source><address bus='1'/></source></hostdev></devices>"
    guests = (domain(1, pins(1), bound(0), HUGE, device, gib=15, name=name) for name in "ab")
    assert judge(tmp_path, *guests) == {}


def test_what_the_host_file_cannot_show_is_not_checked(tmp_path):
    guest = domain(2, pins(0, 1), bound(0), HUGE, topology(1, 1, 2))
    report = vmlint.check(load(tmp_path, {"lscpu.txt": LSCPU, "g.xml": guest}))
    missing = {entry.rule: entry.missing for entry in report.not_checked}
    assert not report.findings
    assert "lscpu -e" in missing["guest-threads-split"]
    assert "huge page pools" in missing["hugepage-shortage"]
