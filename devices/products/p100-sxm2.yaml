gpuperf: 1
devices:
  p100-sxm2:
    based_on: sm_60
    driver_name: Tesla P100-SXM2-16GB
    aliases: [p100]
    sm: {count: 56}
    clock: {boost: 1480.5 MHz}
    power: 300 W
    memory:
      type: HBM2
      ecc: true
      capacity: 17_066_885_120 B
      bandwidth: 732.16 GB/s
      l2: 4 MiB
      fetch: 64 B
      row: 1 KiB
    link: {bandwidth: 80 GB/s}
    pcie: {generation: 3, bandwidth: 15.75 GB/s}
    unverified: [memory.ecc, memory.fetch, memory.row]
    sources:
      - github.com/openxla/xla target_config/specs/p100.txtpb
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/stas00/ml-engineering network/README.md
      - NVIDIA A100 architecture whitepaper, comparison table (third-party copy)
