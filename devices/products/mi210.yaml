gpuperf: 1
devices:
  mi210:
    based_on: gfx90a
    driver_name: AMD Instinct MI210
    sm: {count: 104}
    clock: {boost: 1700 MHz}
    power: 300 W
    memory:
      type: HBM2e
      ecc: true
      capacity: 65520 MiB
      bandwidth: 1638.4 GB/s
      l2: 8 MiB
      row: 1 KiB
    link: {bandwidth: 150 GB/s, max_ranks: 2}
    pcie: {generation: 4, bandwidth: 31.5 GB/s}
    unverified: [memory.ecc, memory.capacity, link.bandwidth, memory.row]
    sources:
      - github.com/ROCm/ROCm docs/reference/gpu-arch-specs.rst
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - PyTorch device-properties output posted in public (repository unknown)
      - github.com/pytorch/pytorch torch/_inductor/analysis/device_info.py
