gpuperf: 1
devices:
  p100-pcie:
    based_on: sm_60
    driver_name: Tesla P100-PCIE-16GB
    notes: >-
      The 16 GB card. The 12 GB one has 549 GB/s and 3 MiB of L2.
    sm: {count: 56}
    clock: {boost: 1329 MHz, vector: 1303 MHz}
    power: 250 W
    memory:
      type: HBM2
      ecc: true
      capacity: 17_071_734_784 B
      bandwidth: 732.16 GB/s
      l2: 4 MiB
      fetch: 64 B
      row: 1 KiB
    pcie: {generation: 3, bandwidth: 15.75 GB/s}
    unverified: [memory.ecc, memory.fetch, memory.row]
    sources:
      - deviceQuery output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/full-stack-deep-learning/website docs/cloud-gpus/index.md
