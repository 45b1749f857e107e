title: The VM is larger than its host
levels: [error, warning]
why: >
  A VM cannot have more vCPUs than the host has threads. With more vCPUs than cores, or more memory than the host, it
  starts but cannot get what it is promised.

  A second thread is not a second core: two busy vCPUs on one core share its execution units.
fix: Shrink the VM, or run it on a larger host.
verify: Compare the VM with `esxcli hardware cpu global get` and `esxcli hardware memory get` on the host.
acceptable: >
  When the VM is meant to use every thread and is alone on its host. Say so with `numa.vcpu.preferHT`, which also
  silences the warning.
references:
  - {title: "VMware, The CPU Scheduler in VMware vSphere 5.1"}
examples:
  - {case: 66 vCPUs on 64 threads, expect: error, vm: {vcpus: 66}, at: vcpus}
  - {case: 34 vCPUs on 32 cores, expect: warning, vm: {vcpus: 34}}
  - {case: 640 GiB on a host of 512, expect: warning, vm: {vcpus: 4, memory_gib: 640}, at: memory_gib, percent: 20}
  - {case: 32 vCPUs on 32 cores, expect: silent, boundary: true, vm: {vcpus: 32}}
  - {case: 48 vCPUs sized by threads on purpose, expect: silent, vm: {vcpus: 48, settings: {numa.vcpu.preferHT: true}}}
