<!-- Pinned, and no more: its memory may be anywhere, and it cannot see its threads. -->
<domain type='kvm'>
  <name>build</name>
  <memory unit='GiB'>12</memory>
  <vcpu>8</vcpu>
  <cputune>
    <vcpupin vcpu='0' cpuset='20'/>
    <vcpupin vcpu='1' cpuset='52'/>
    <vcpupin vcpu='2' cpuset='21'/>
    <vcpupin vcpu='3' cpuset='53'/>
    <vcpupin vcpu='4' cpuset='22'/>
    <vcpupin vcpu='5' cpuset='54'/>
    <vcpupin vcpu='6' cpuset='23'/>
    <vcpupin vcpu='7' cpuset='55'/>
  </cputune>
  <cpu mode='host-passthrough'>
    <topology sockets='1' cores='4' threads='2'/>
  </cpu>
  <os>
    <type arch='x86_64' machine='q35'>hvm</type>
  </os>
</domain>
