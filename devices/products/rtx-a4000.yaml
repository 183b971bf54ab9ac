gpuperf: 1
devices:
  rtx-a4000:
    based_on: sm_86
    driver_name: NVIDIA RTX A4000
    aliases: [a4000]
    notes: >-
      Capacity is that of the whole board; Linux reports 1 to 2% less.
    sm: {count: 48}
    clock: {boost: 1560 MHz}
    power: 140 W
    memory:
      type: GDDR6
      capacity: 17_174_683_648 B
      bandwidth: 448.06 GB/s
      l2: 4 MiB
      row: 2 KiB
    pcie: {generation: 4, bandwidth: 31.5 GB/s}
    unverified: [memory.row]
    sources:
      - deviceQuery output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
