gpuperf: 1
devices:
  rx-7900-xtx:
    based_on: gfx1100
    driver_name: Radeon RX 7900 XTX
    aliases: [7900-xtx]
    notes: >-
      48 work-group processors, which are 96 compute units.
    sm: {count: 48}
    clock: {boost: 2500 MHz}
    power: 355 W
    memory:
      type: GDDR6
      capacity: 24560 MiB
      bandwidth: 960 GB/s
      l2: 6 MiB
      last_level_cache: 96 MiB
      row: 2 KiB
    pcie: {generation: 4, bandwidth: 31.5 GB/s}
    unverified: [memory.row]
    sources:
      - github.com/ROCm/ROCm docs/reference/gpu-arch-specs.rst
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - PyTorch device-properties output posted in public (repository unknown)
