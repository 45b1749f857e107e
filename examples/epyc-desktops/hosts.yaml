# The host of VMware's desktop study on EPYC Rome. rome.bios.json turns CCX as NUMA on.
# The study does not say how many desktops ran, only that their memory exceeded the host's; desktops.json has 520.
vmlint: 1
hosts:
  - name: rome
    cpu: AMD EPYC 7742
    sockets: 2
    threads_per_core: 2
    memory_gib: 2048
    version: 6.7 U3
