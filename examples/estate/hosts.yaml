# Three hosts, and where each VM runs. The VMs themselves are in vms/.
vmlint: 1
clusters:
  - {name: prod, drs: true}
hosts:
  - &xeon
    name: esx01.example.com
    cluster: prod
    version: 7.0 U3
    cpu: Intel Xeon Gold 6326
    cpu_mhz: 2900
    sockets: 2
    cores_per_socket: 16
    threads_per_core: 2
    numa_nodes: 2
    memory_gib: 512
    bios: &bios {virtualization: true, power_control: os}
  - {<<: *xeon, name: esx02.example.com}
  - name: lab01.example.com
    version: 8.0 U3
    cpu: Intel Xeon Silver 4410Y
    cpu_mhz: 2000
    sockets: 2
    cores_per_socket: 12
    threads_per_core: 2
    numa_nodes: 2
    memory_gib: 384
    bios: *bios
vms:
  - {name: sql-erp-01, host: esx01, workload: sql-server}
  - {name: web-01, host: esx01}
  - {name: dc-01, host: esx01}
  - {name: search-01, host: esx02}
  - {name: app-01, host: esx02}
  - {name: cache-01, host: lab01}
  - {name: build-01, host: lab01}
