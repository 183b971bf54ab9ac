gpuperf: 1
devices:
  l40s:
    based_on: sm_89
    driver_name: NVIDIA L40S
    notes: >-
      The datasheet repeats its INT8 figure for INT4; the architecture gives twice that.
    sm: {count: 142}
    clock: {boost: 2520 MHz}
    power: 350 W
    memory:
      type: GDDR6
      ecc: true
      capacity: 47_576_711_168 B
      bandwidth: 864.1 GB/s
      l2: 96 MiB
      fetch: 64 B
      row: 2 KiB
    pcie: {generation: 4, bandwidth: 31.5 GB/s}
    unverified: [memory.ecc, memory.row]
    sources:
      - deviceQuery output posted in public (repository unknown)
      - github.com/ai-dynamo/aiconfigurator systems/l40s.yaml
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
      - github.com/ScalingIntelligence/KernelBench src/kernelbench/prompts/hardware/gpu_specs.py
      - "Fetch size: github.com/te42kyfo/warpspeed warpspeed/devices.py"
