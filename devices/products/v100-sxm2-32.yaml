gpuperf: 1
devices:
  v100-sxm2-32:
    based_on: sm_70
    driver_name: Tesla V100-SXM2-32GB
    aliases: [v100-32gb]
    sm: {count: 80}
    clock: {boost: 1530 MHz}
    power: 300 W
    memory:
      type: HBM2
      ecc: true
      capacity: 34_089_926_656 B
      bandwidth: 898.05 GB/s
      l2: 6 MiB
      fetch: 64 B
      row: 1 KiB
    link: {bandwidth: 150 GB/s}
    pcie: {generation: 3, bandwidth: 15.75 GB/s}
    unverified: [memory.ecc, memory.row]
    sources:
      - deviceQuery output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/stas00/ml-engineering network/README.md
      - NVIDIA A100 architecture whitepaper, comparison table (third-party copy)
      - "Fetch size: github.com/te42kyfo/warpspeed warpspeed/devices.py"
