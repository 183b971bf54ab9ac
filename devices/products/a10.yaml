gpuperf: 1
devices:
  a10:
    based_on: sm_86
    driver_name: NVIDIA A10
    sm: {count: 72}
    clock: {boost: 1695 MHz}
    power: 150 W
    memory:
      type: GDDR6
      ecc: true
      capacity: 23_696_375_808 B
      bandwidth: 600.1 GB/s
      l2: 6 MiB
      row: 2 KiB
    pcie: {generation: 4, bandwidth: 31.5 GB/s}
    unverified: [memory.ecc, memory.row]
    sources:
      - deviceQuery output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
      - github.com/Lightning-AI/pytorch-lightning src/lightning/fabric/utilities/throughput.py
