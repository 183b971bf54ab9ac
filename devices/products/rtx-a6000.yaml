gpuperf: 1
devices:
  rtx-a6000:
    based_on: sm_86
    driver_name: NVIDIA RTX A6000
    aliases: [a6000]
    sm: {count: 84}
    clock: {boost: 1800 MHz}
    power: 300 W
    memory:
      type: GDDR6
      capacity: 51_041_271_808 B
      bandwidth: 768.1 GB/s
      l2: 6 MiB
      row: 2 KiB
    link: {bandwidth: 56.25 GB/s, max_ranks: 2}
    pcie: {generation: 4, bandwidth: 31.5 GB/s}
    unverified: [link.bandwidth, memory.row]
    sources:
      - github.com/openxla/xla target_config/specs/a6000.txtpb
      - deviceQuery output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
      - github.com/Lightning-AI/pytorch-lightning src/lightning/fabric/utilities/throughput.py
