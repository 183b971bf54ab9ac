gpuperf: 1
devices:
  l40:
    based_on: sm_89
    driver_name: NVIDIA L40
    notes: >-
      Half the tensor rate of an L40S. CUDA shows about 44.4 GiB.
    sm: {count: 142}
    clock: {boost: 2490 MHz}
    power: 300 W
    memory:
      type: GDDR6
      ecc: true
      capacity: 46068 MiB
      bandwidth: 864 GB/s
      l2: 96 MiB
      fetch: 32 B
      row: 2 KiB
    pcie: {generation: 4, bandwidth: 31.5 GB/s}
    tensor: {scale: 0.5}
    unverified: [memory.ecc, memory.capacity, memory.row]
    sources:
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - nvidia-smi or rocm-smi output posted in public (repository unknown)
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
      - github.com/RRZE-HPC/gpu-benches gpu-latency/ (clock; L2 size from the latency step)
      - github.com/Lightning-AI/pytorch-lightning src/lightning/fabric/utilities/throughput.py
      - "Fetch size: github.com/te42kyfo/warpspeed warpspeed/devices.py"
