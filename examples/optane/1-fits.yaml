# VMware's Optane Memory Mode study, experiment 1:
# a Java heap of 50 GB fits the DRAM cache, and ran as fast as on DRAM.
vmlint: 1
hosts:
  - name: optane-1
    cpu: Intel Xeon Platinum 8260L
    sockets: 1
    cores_per_socket: 24
    threads_per_core: 2
    numa_nodes: 1
    version: 6.7 U2
    memory_mode: {dram_gib: 96, pmem_gib: 768}
vms:
  - {name: java-1-01, host: optane-1, vcpus: 16, cores_per_socket: 16, memory_gib: 60, workload: memory-intensive}
