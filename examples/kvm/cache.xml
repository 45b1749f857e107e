<!-- Moved to node 1, but its memory stayed behind. Its pins are not in the order of the siblings. -->
<domain type='kvm'>
  <name>cache</name>
  <memory unit='GiB'>8</memory>
  <vcpu>4</vcpu>
  <cputune>
    <vcpupin vcpu='0' cpuset='24'/>
    <vcpupin vcpu='1' cpuset='25'/>
    <vcpupin vcpu='2' cpuset='56'/>
    <vcpupin vcpu='3' cpuset='57'/>
  </cputune>
  <numatune>
    <memory mode='strict' nodeset='0'/>
  </numatune>
  <cpu mode='host-model'>
    <topology sockets='1' cores='2' threads='2'/>
  </cpu>
  <os>
    <type arch='x86_64' machine='q35'>hvm</type>
  </os>
</domain>
