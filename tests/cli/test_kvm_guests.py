"""KVM guests meet --host, --context and `fix --write` as ESXi VMs do."""

from tests.support import cli, write

LSCPU = "CPU NODE SOCKET CORE\n0 0 0 0\n1 0 0 1\n2 0 0 2\n3 0 0 3\n"


def domain(vcpus, more=""):
    return f"<domain type='kvm'><name>g</name><memory unit='GiB'>1</memory><vcpu>{vcpus}</vcpu>{more}</domain>"


def pins(*cpus):
    return f"""<cputune>{"".join(f"<vcpupin vcpu='{n}' cpuset='{cpu}'/>" for n, cpu in enumerate(cpus))}</cputune>"""


def alarms(folder, *arguments):
    findings = cli(folder, "check", *arguments, "--format", "json").json["findings"]
    return [finding["rule"] for finding in findings if finding["severity"] != "info"]


def test_a_described_host_serves_guests_without_naming_its_hypervisor(tmp_path):
    write(tmp_path, "g.xml", domain(16))
    assert "vm-exceeds-host" in alarms(tmp_path, "g.xml", "--host", "sockets=1,cores_per_socket=4,threads_per_core=2")


def test_a_changed_definition_replaces_the_present_one_on_the_host_of_the_context(tmp_path):
    write(tmp_path, "now/lscpu.txt", LSCPU)
    write(tmp_path, "now/g.xml", domain(3, pins(1, 2, 3)))
    write(tmp_path, "smaller.xml", domain(2, pins(1, 2)))
    write(tmp_path, "wrong.xml", domain(2, pins(1, 9)))
    assert alarms(tmp_path, "smaller.xml", "--context", "now") == []
    assert alarms(tmp_path, "wrong.xml", "--context", "now") == ["pin-to-missing-cpu"]


def test_a_very_large_guest_is_given_its_iommu(tmp_path):
    path = write(tmp_path, "g.xml", domain(288, "<os><type arch='x86_64' machine='q35'>hvm</type></os>"))
    assert cli(tmp_path, "fix", ".", "--write", "--unsafe").returncode == 0
    assert "eim='on'" in path.read_text()
