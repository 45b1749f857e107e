<!-- An ordinary guest, which needs no tuning. -->
<domain type='kvm'>
  <name>web</name>
  <memory unit='GiB'>4</memory>
  <vcpu>4</vcpu>
  <cpu mode='host-model'/>
  <os>
    <type arch='x86_64' machine='q35'>hvm</type>
  </os>
</domain>
