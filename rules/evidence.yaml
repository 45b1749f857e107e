# Each published measurement, once. A check quotes one only where its conditions hold.
# percent is the change that was measured: negative is a loss. It is absent where the source gives a range.
prefer-ht-overfilled:
  result: Database operations were up to 12.3% slower, though the same author reports CPU scores 40.7% higher on average.
  percent: -12.3
  workload: PassMark in a VM of 32 vCPUs and 768 GB
  hardware: an idle host with 2 Xeon Gold 6354 and nodes of 512 GB
  version: ESXi 7.0 U3
  source: Kévin Dos Santos, Comment optimiser ses workloads vNUMA sur vSphere 7.0 U3, 2023
  confidence: low
ccx-as-numa-desktops:
  result: With CCX as NUMA, the host ran about 7% fewer desktops, because pages were no longer shared across nodes.
  percent: -7
  workload: View Planner 4.3, Windows 10 instant clones, memory overcommitted
  hardware: 2 EPYC 7742 with 2 TB
  version: ESXi 6.7 U3
  source: https://blogs.vmware.com/performance/2020/06/amd-epyc-rome-vdi-vsphere-performance.html
  confidence: high
kvm-untuned-stream:
  result: Without pinning or a virtual topology, memory bandwidth was 30 to 40% below the host's with one thread and 50 to 60% below with 30; fully tuned, about 1% below.
  workload: STREAM in a guest of 240 vCPUs
  hardware: 2 EPYC 7702
  version: KVM on SLES 15 SP1
  source: SUSE, Optimizing Linux for AMD EPYC 7002 Series Processors with SUSE Linux Enterprise 15 SP1
  confidence: high
kvm-partly-tuned-nas:
  result: A partly tuned guest did 17 to 460% worse than the host; a fully tuned one mostly 2 to 7% worse.
  workload: NAS Parallel Benchmarks in a guest of 240 vCPUs
  hardware: 2 EPYC 7702
  version: KVM on SLES 15 SP1
  source: SUSE, Optimizing Linux for AMD EPYC 7002 Series Processors with SUSE Linux Enterprise 15 SP1
  confidence: high
kvm-hidden-smt-nas:
  result: A guest whose CPU model hid threads and caches did 22 to 75% worse than the host.
  workload: NAS Parallel Benchmarks in a guest of 240 vCPUs
  hardware: 2 EPYC 7702
  version: KVM on SLES 15 SP1
  source: SUSE, Optimizing Linux for AMD EPYC 7002 Series Processors with SUSE Linux Enterprise 15 SP1
  confidence: high
kvm-sev-cost:
  result: Working SEV cost under 1% of memory bandwidth, and under 0.5% in compute benchmarks.
  workload: STREAM and NAS Parallel Benchmarks in a tuned guest
  hardware: 2 EPYC 7702
  version: KVM on SLES 15 SP1
  source: SUSE, Optimizing Linux for AMD EPYC 7002 Series Processors with SUSE Linux Enterprise 15 SP1
  confidence: high
