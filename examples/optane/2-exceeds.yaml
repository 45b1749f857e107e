# VMware's Optane Memory Mode study, experiment 2:
# a heap of 180 GB does not fit the DRAM cache, and ran 60% slower.
vmlint: 1
hosts:
  - name: optane-2
    cpu: Intel Xeon Platinum 8260L
    sockets: 1
    cores_per_socket: 24
    threads_per_core: 2
    numa_nodes: 1
    version: 6.7 U2
    memory_mode: {dram_gib: 96, pmem_gib: 768}
vms:
  - {name: java-2-01, host: optane-2, vcpus: 16, cores_per_socket: 16, memory_gib: 220, workload: memory-intensive}
