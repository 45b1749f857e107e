# VMware's Optane Memory Mode study, experiment 3:
# 16 VMs with heaps of 30 GB, run in pairs; one pair ran at nearly half speed.
vmlint: 1
hosts:
  - name: optane-3
    cpu: Intel Xeon Platinum 8260L
    sockets: 1
    cores_per_socket: 24
    threads_per_core: 2
    numa_nodes: 1
    version: 6.7 U2
    memory_mode: {dram_gib: 96, pmem_gib: 768}
vms:
  - {name: java-3-01, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-02, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-03, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-04, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-05, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-06, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-07, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-08, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-09, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-10, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-11, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-12, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-13, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-14, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-15, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
  - {name: java-3-16, host: optane-3, vcpus: 8, cores_per_socket: 8, memory_gib: 40, workload: memory-intensive}
