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
