gpuperf: 1
devices:
  v100-pcie-16:
    based_on: sm_70
    driver_name: Tesla V100-PCIE-16GB
    aliases: [v100-pcie]
    notes: >-
      The 32 GB card differs only in capacity.
    sm: {count: 80}
    clock: {boost: 1380 MHz, vector: 1370 MHz}
    power: 250 W
    memory:
      type: HBM2
      ecc: true
      capacity: 16151 MiB
      bandwidth: 898.05 GB/s
      l2: 6 MiB
      fetch: 64 B
      row: 1 KiB
    pcie: {generation: 3, bandwidth: 15.75 GB/s}
    unverified: [memory.ecc, driver_name, memory.row]
    sources:
      - deviceQuery output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/RRZE-HPC/gpu-benches gpu-latency/ (clock; L2 size from the latency step)
      - github.com/sitar-lab/NeuSight scripts/asplos/data/dataset/test/device_configs/
      - github.com/Lightning-AI/pytorch-lightning src/lightning/fabric/utilities/throughput.py
      - "Fetch size: github.com/te42kyfo/warpspeed warpspeed/devices.py"
