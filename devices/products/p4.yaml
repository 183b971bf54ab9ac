gpuperf: 1
devices:
  p4:
    based_on: sm_61
    driver_name: Tesla P4
    sm: {count: 20}
    clock: {boost: 1114 MHz, vector: 1063 MHz}
    power: 75 W
    memory:
      type: GDDR5
      ecc: true
      capacity: 7_981_694_976 B
      bandwidth: 192.2 GB/s
      l2: 2 MiB
      row: 2 KiB
    pcie: {generation: 3, bandwidth: 15.75 GB/s}
    unverified: [memory.ecc, memory.row]
    sources:
      - deviceQuery output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/full-stack-deep-learning/website docs/cloud-gpus/index.md
      - third-party product table in a public repository (path unknown)
