gpuperf: 1
devices:
  t4:
    based_on: sm_75
    driver_name: Tesla T4
    sm: {count: 40}
    clock: {boost: 1590 MHz}
    power: 70 W
    memory:
      type: GDDR6
      ecc: true
      capacity: 15_835_660_288 B
      bandwidth: 320.06 GB/s
      l2: 4 MiB
      row: 2 KiB
    pcie: {generation: 3, bandwidth: 15.75 GB/s}
    unverified: [memory.ecc, memory.row]
    sources:
      - deviceQuery output posted in public (repository unknown)
      - nvidia-smi or rocm-smi output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
      - github.com/ScalingIntelligence/KernelBench src/kernelbench/prompts/hardware/gpu_specs.py
